package io.crossdock.cli.client;

import io.crossdock.api.Values;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Progress;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes one command's requests and prints the answers. Data goes to standard output, and remarks to standard error. */
public record Dialog(Shell shell, RestClient client, boolean json) {
    public Dialog in(String namespace) {
        return new Dialog(shell, client.in(namespace), json);
    }

    public Doc get(String path) {
        return new Doc(client.get(path));
    }

    public Doc send(String method, String path, @Nullable Object document) {
        return new Doc(client.send(
                method, path, document != null ? Values.json(document) : method.equals("POST") ? new byte[0] : null));
    }

    public Optional<Doc> find(String path) {
        try {
            return Optional.of(get(path));
        } catch (Failure failure) {
            if (failure.exit() != Exit.NOT_FOUND) {
                throw failure;
            }
            return Optional.empty();
        }
    }

    /** Reads pages until it has {@code limit} items or there are no more. The path must already have a query. */
    public List<Doc> pages(String path, String field, long limit) {
        if (limit < 1) {
            throw Failure.usage("--count must be at least 1");
        }
        List<Doc> all = new ArrayList<>();
        try (Progress progress = new Progress(shell, "read")) {
            Object after = null;
            do {
                Doc page = get(path
                        + RestClient.parameter("limit", Math.min(1_000, limit - all.size()))
                        + RestClient.parameter("after", after));
                all.addAll(page.children(field));
                progress.reach(all.size());
                after = page.fields().get("next");
            } while (after != null && all.size() < limit);
        }
        return all;
    }

    /** Prints the items, or the hint {@code ifNone} if there are none. */
    public void list(List<Doc> items, String ifNone, Table table, Function<Doc, List<?>> row) {
        if (json) {
            items.forEach(item -> shell.printJson(item.fields()));
        } else if (items.isEmpty()) {
            shell.note(ifNone);
        } else {
            items.forEach(item -> table.add(row.apply(item).toArray()));
            table.print(shell, "");
        }
        shell.flushOrFail();
    }

    public void show(Doc document, Runnable forPeople) {
        if (json) {
            shell.printJson(document.fields());
        } else {
            forPeople.run();
        }
        shell.flushOrFail();
    }

    public void done(Doc answer, String remark) {
        show(answer, () -> shell.note(remark));
    }

    /** A table under a heading, unless it would be empty. */
    public <T> void section(String heading, List<T> items, Table table, Function<T, List<?>> row) {
        if (!items.isEmpty()) {
            shell.line("");
            shell.line(heading);
            items.forEach(item -> table.add(row.apply(item).toArray()));
            table.print(shell, "  ");
        }
    }

    /** The plain fields of a document, one on each line. */
    public void fields(Doc document, String... except) {
        Table table = new Table();
        document.fields().forEach((name, value) -> {
            if (!(value instanceof Map || value instanceof List)
                    && !List.of(except).contains(name)) {
                table.add(name, document.text(name));
            }
        });
        table.print(shell, "  ");
    }
}
