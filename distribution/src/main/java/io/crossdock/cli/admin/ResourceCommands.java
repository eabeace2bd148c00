package io.crossdock.cli.admin;

import io.crossdock.api.Text;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code bridge} and {@code webhook}, which differ only in their fields. */
@Command
public record ResourceCommands(Shell shell, String noun, List<String> columns) {
    public static CommandLine of(Shell shell, String noun, String description, String... columns) {
        CommandLine line = new CommandLine(new ResourceCommands(shell, noun, List.of(columns)));
        line.getCommandSpec().name(noun).usageMessage().description(description);
        return line;
    }

    @Command(name = "list", description = "List them, with their state.")
    void list(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        String[] headings = Stream.of(List.of("name", "state"), columns, List.of("last error"))
                .flatMap(List::stream)
                .map(name -> name.toUpperCase(Locale.ROOT))
                .toArray(String[]::new);
        String ifNone = "there is none; see 'crossdock " + noun + " define --help'";
        dialog.list(dialog.get("/v1/" + noun + "s").children(noun + "s"), ifNone, new Table(headings), each -> {
            Doc status = each.child("status");
            List<String> row = new ArrayList<>(List.of(each.text("name"), status.text("state")));
            columns.forEach(column -> row.add(each.text(column)));
            row.add(status.text("lastError"));
            return row;
        });
    }

    @Command(name = "describe", description = "Show one's settings and figures.")
    void describe(@Parameters(paramLabel = "NAME") String name, @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Doc found = dialog.get(path(name));
        dialog.show(found, () -> {
            shell.line(noun + " " + name);
            dialog.fields(found, "name");
            shell.line("");
            shell.line("Status");
            dialog.fields(found.child("status"));
        });
    }

    @Command(name = "define", description = "Create one, or replace it whole. The manual lists the fields.")
    void define(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "KEY=VALUE") Map<String, String> given,
            @Option(
                            names = "--from-file",
                            paramLabel = "KEY=FILE",
                            description = "Read a field from a file, as a password should be.")
                    @Nullable
                    Map<String, Path> files,
            @Mixin Verb verb) {
        Map<String, String> fields = new LinkedHashMap<>(given);
        Objects.requireNonNullElse(files, Map.<String, Path>of()).forEach((key, file) -> {
            try {
                fields.put(key, Files.readString(file).replaceFirst("\\R\\z", ""));
            } catch (IOException e) {
                throw Failure.unreadable(file, e);
            }
        });
        Dialog dialog = verb.open(shell);
        dialog.done(dialog.send("PUT", path(name), fields), "defined the " + noun + " " + name);
    }

    @Command(name = "delete", description = "Stop one and delete it.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "delete the " + noun + " " + Text.quote(name));
        dialog.done(dialog.send("DELETE", path(name), null), "deleted the " + noun + " " + name);
    }

    private String path(String name) {
        return "/v1/" + noun + "s/" + RestClient.encode(name);
    }
}
