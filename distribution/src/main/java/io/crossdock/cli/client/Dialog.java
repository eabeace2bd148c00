package io.crossdock.cli.client;

import io.crossdock.api.Text;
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

/** One command's requests, and how their answers are shown. Data goes to standard output, and remarks to standard error. */
public record Dialog(Shell shell, RestClient client, boolean json) {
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

    /** Follows {@code next} for at most so many items. The path has a query already. */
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

    /** @param ifNone what to do next, if there is nothing to show */
    public void list(List<Doc> items, String ifNone, Table table, Function<Doc, List<?>> row) {
        if (json) {
            items.forEach(item -> shell.printJson(item.fields()));
        } else if (items.isEmpty()) {
            shell.note(ifNone);
        } else {
            items.forEach(item -> table.add(row.apply(item).toArray()));
            table.print(shell, "");
        }
        flush();
    }

    public void show(Doc document, Runnable forPeople) {
        if (json) {
            shell.printJson(document.fields());
        } else {
            forPeople.run();
        }
        flush();
    }

    public void done(Doc answer, String remark) {
        show(answer, () -> shell.note(remark));
    }

    public void line(String text) {
        shell.out().println(Text.printable(text));
    }

    /** A table under a heading, unless it would be empty. */
    public void section(String heading, List<Doc> items, Table table, Function<Doc, List<?>> row) {
        if (!items.isEmpty()) {
            line("");
            line(heading);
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

    void flush() {
        if (!shell.flush()) {
            throw new Failure(Exit.FAILED, "cannot write the output");
        }
    }
}
