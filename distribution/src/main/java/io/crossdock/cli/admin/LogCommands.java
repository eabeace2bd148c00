package io.crossdock.cli.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Text;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code log}, apart from {@link LogExport}. */
@Command(name = "log", description = "Look into logs and their groups, and manage them.")
public record LogCommands(Shell shell) {

    @Command(name = "list", description = "List the logs.")
    void list(
            @Parameters(arity = "0..1", paramLabel = "TEXT", description = "Only names that hold this.") @Nullable
                    String match,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages("/v1/logs?" + RestClient.parameter("match", match), "logs", Long.MAX_VALUE),
                "no log was found; make one with 'crossdock log create NAME'",
                new Table("NAME", "PARTITIONS", "OFFSETS", "BYTES", "TOPICS"),
                log -> List.of(
                        log.text("name"),
                        log.number("partitions"),
                        sum(log, "endOffset") - sum(log, "startOffset"),
                        sum(log, "sizeBytes"),
                        Words.topics(log)));
    }

    private static long sum(Doc log, String figure) {
        return log.child("status").children("partitions").stream()
                .mapToLong(partition -> partition.number(figure))
                .sum();
    }

    @Command(name = "describe", description = "Show a log's partitions, its groups and their lag.")
    void describe(@Parameters(paramLabel = "NAME") String name, @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Map<String, Object> both = new LinkedHashMap<>(dialog.get(path(name)).fields());
        both.putAll(dialog.get(path(name) + "/groups").fields());
        Doc log = new Doc(both);
        dialog.show(log, () -> {
            shell.line(address(name) + (log.list("topics").isEmpty() ? "" : ", subscribed to " + Words.topics(log)));
            dialog.fields(log, "name");
            dialog.section(
                    "Partitions",
                    log.child("status").children("partitions"),
                    new Table("PARTITION", "START", "END", "BYTES", "LOCAL"),
                    each -> each.cells("partition", "startOffset", "endOffset", "sizeBytes", "localBytes"));
            dialog.section(
                    "Groups",
                    log.children("groups"),
                    new Table("GROUP", "KIND", "LAG", "UNSETTLED", "READERS"),
                    each -> each.cells("name", "kind", "lag", "unsettled", "readers"));
        });
    }

    @Command(name = "create", description = "Create a log. Give it partitions with --set partitions=N.")
    void create(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Definition definition, @Mixin Verb verb) {

        definition.create(verb.open(shell), address(name));
    }

    @Command(name = "set", description = "Change settings of a log, and leave the others.")
    void set(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "KEY=VALUE") Map<String, String> settings,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.done(dialog.send("POST", path(name) + "/settings", settings), "changed " + address(name));
    }

    @Command(name = "promote", description = "Make a mirror writable, and delete its bridge.")
    void promote(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--force", description = "Also if the source is unreachable, ahead or still being read.")
                    boolean force,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.done(dialog.send("POST", path(name) + "/promote?force=" + force, null), "promoted " + address(name));
    }

    @Command(name = "rewind", description = "Move a group back or forward.")
    void rewind(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1", paramLabel = "GROUP") String group,
            @Option(
                            names = "--from",
                            required = true,
                            paramLabel = "START",
                            description = "earliest, latest, an offset, an ISO time, or a time ago such as 24h.")
                    String from,
            @Mixin Verb.Consent consent,
            @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "move the group " + Text.quote(group) + " to " + from);
        Doc moved = dialog.send("POST", group(name, group) + "/rewind?" + RestClient.parameter("from", from), null);
        dialog.done(moved, "its lag is now " + moved.number("lag"));
    }

    @Command(name = "delete-group", description = "Forget a group and its place.")
    void deleteGroup(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1", paramLabel = "GROUP") String group,
            @Mixin Verb.Consent consent,
            @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "delete the group " + Text.quote(group));
        dialog.done(dialog.send("DELETE", group(name, group), null), "deleted the group");
    }

    @Command(name = "delete", description = "Delete a log and its records.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(
                shell,
                "delete " + address(name) + ", which holds " + sum(dialog.get(path(name)), "sizeBytes") + " bytes");
        dialog.done(dialog.send("DELETE", path(name), null), "deleted " + address(name));
    }

    private static Address address(String name) {
        return new Address.Log(name.replaceFirst("^log://", ""));
    }

    private static String path(String name) {
        return RestClient.path(address(name));
    }

    private static String group(String log, String group) {
        return path(log) + "/groups/" + RestClient.encode(group);
    }
}
