package io.crossdock.cli.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Values;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Progress;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code queue}. */
@Command(name = "queue", description = "Look into queues, and manage them.")
public record QueueCommands(Shell shell) {
    private static final int REDRIVE_STEP = 5_000;

    @Command(name = "list", description = "List the queues and what they hold.")
    void list(
            @Parameters(arity = "0..1", paramLabel = "TEXT", description = "Only names that hold this.") @Nullable
                    String match,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages("/v1/queues?" + RestClient.parameter("match", match), "queues", Long.MAX_VALUE),
                "no queue was found; make one with 'crossdock queue create NAME'",
                new Table("NAME", "READY", "IN FLIGHT", "DELAYED", "OLDEST", "CONSUMERS", "TOPICS"),
                queue -> {
                    Doc status = queue.child("status");
                    return List.of(
                            queue.text("name"),
                            status.number("ready"),
                            status.number("inFlight"),
                            status.number("delayed"),
                            oldest(status),
                            status.number("consumers"),
                            Words.topics(queue));
                });
    }

    @Command(name = "describe", description = "Show a queue, its consumers, and why it is not draining.")
    void describe(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--settings", description = "Show every setting too.") boolean settings,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Doc queue = dialog.get(path(name));
        Doc report = report(dialog, name);
        Map<String, Object> both = new LinkedHashMap<>(queue.fields());
        both.putAll(report.fields());
        dialog.show(new Doc(both), () -> {
            Doc status = queue.child("status");
            shell.line("queue://" + queue.text("name")
                    + (queue.list("topics").isEmpty() ? "" : ", subscribed to " + Words.topics(queue)));
            shell.line("  " + status.number("ready") + " ready, " + status.number("inFlight") + " in flight, "
                    + status.number("delayed") + " delayed; oldest " + oldest(status));
            shell.line("  %d expired, %d dropped, %d dead-lettered"
                    .formatted(status.number("expired"), status.number("dropped"), status.number("deadLettered")));
            dialog.section(
                    "What holds it up", report.list("findings"), new Table(), finding -> List.of(Values.text(finding)));
            dialog.section(
                    "Consumers",
                    report.children("consumers"),
                    new Table(
                            "CONNECTION", "CLIENT", "STATE", "CREDIT", "UNSETTLED", "OLDEST", "SELECTOR", "HELD KEYS"),
                    QueueCommands::consumer);
            if (report.number("omittedConsumers") > 0) {
                shell.line("  and " + report.number("omittedConsumers") + " more");
            }
            if (!report.list("findings").isEmpty() && !report.list("consumers").isEmpty()) {
                shell.line("");
                shell.line("'crossdock connection close CONNECTION' puts back what a consumer holds.");
            }
            if (settings) {
                shell.line("");
                shell.line("Settings");
                dialog.fields(queue, "name");
            }
        });
    }

    /** The queue's consumers. For a user who may not see clients it is empty, and the rest is still shown. */
    private Doc report(Dialog dialog, String name) {
        try {
            return dialog.get(path(name) + "/consumers");
        } catch (Failure failure) {
            if (failure.exit() != Exit.DENIED) {
                throw failure;
            }
            shell.note("consumers are shown only to the roles monitor and admin");
            return new Doc(Map.of());
        }
    }

    private static List<?> consumer(Doc consumer) {
        Doc oldest = consumer.child("oldestUnsettled");
        return List.of(
                consumer.child("client").text("connection"),
                Words.client(consumer.child("client")),
                consumer.text("state"),
                consumer.number("credit"),
                consumer.number("unsettled"),
                oldest.has("id") ? Words.age(oldest.number("ageMillis")) + " (id " + oldest.text("id") + ")" : "-",
                consumer.text("selector"),
                consumer.children("heldKeys").stream()
                        .map(key -> key.text("key"))
                        .collect(Collectors.joining(", ")));
    }

    private static String oldest(Doc status) {
        return status.number("messages") == 0 ? "-" : Words.age(status.number("oldestAgeMillis"));
    }

    @Command(name = "create", description = "Create a queue.")
    void create(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Definition definition, @Mixin Verb verb) {

        definition.create(verb.open(shell), address(name));
    }

    @Command(name = "set", description = "Change settings of a queue, and leave the others.")
    void set(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "KEY=VALUE") Map<String, String> settings,
            @Mixin Verb verb) {
        change(verb, name, "/settings", settings, "changed");
    }

    @Command(name = "pause", description = "Stop deliveries. It still takes messages.")
    void pause(@Parameters(paramLabel = "NAME") String name, @Mixin Verb verb) {
        change(verb, name, "/pause", null, "paused");
    }

    @Command(name = "resume", description = "Deliver again.")
    void resume(@Parameters(paramLabel = "NAME") String name, @Mixin Verb verb) {
        change(verb, name, "/resume", null, "resumed");
    }

    private void change(Verb verb, String name, String action, @Nullable Object document, String done) {
        Dialog dialog = verb.open(shell);
        dialog.done(dialog.send("POST", path(name) + action, document), done + " " + address(name));
    }

    @Command(name = "browse", description = "Show messages without taking them.")
    void browse(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = "--count",
                            paramLabel = "N",
                            defaultValue = "20",
                            description = "At most this many. Default: 20")
                    long count,
            @Option(names = "--selector", paramLabel = "SELECTOR", description = "Only messages that match.") @Nullable
                    String selector,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages(path(name) + "/messages?" + RestClient.parameter("selector", selector), "messages", count),
                "no message was found",
                new Table("ID", "STATE", "FAILURES", "SENT TO", "BODY"),
                message -> List.of(
                        message.text("id"),
                        message.flag("inFlight") ? "in flight" : "waiting",
                        message.number("failures"),
                        message.text("address"),
                        Words.body(message)));
    }

    @Command(
            name = "move",
            description =
                    "Move messages to another queue, by the ids that browse shows. With --shard, take the whole queue to another shard.")
    void move(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "0..*", paramLabel = "ID") @Nullable List<String> ids,
            @Option(names = "--to", paramLabel = "QUEUE", description = "Where the messages go.") @Nullable String to,
            @Option(
                            names = "--shard",
                            paramLabel = "N",
                            description = "Where the queue goes. Its clients stay connected.")
                    @Nullable
                    Integer shard,
            @Mixin Verb verb)
            throws InterruptedException {
        if (shard == null && ids != null && to != null) {
            pick(verb, name, "move", Map.of("ids", ids, "to", to), "moved", ids);
            return;
        } else if (shard == null || ids != null || to != null) {
            throw new Failure(Exit.USAGE, "give either some IDs and --to, or only --shard");
        }
        Dialog dialog = verb.open(shell);
        dialog.send("POST", path(name) + "/move?shard=" + shard, null);
        Doc progress = new Moves(shell, dialog)
                .await(now -> now.flag("done") || (now.number("queuesLeft") == 0 && now.number("slotsLeft") > 0));
        dialog.done(progress, "moved " + address(name) + " to shard " + shard);
    }

    @Command(name = "resend", description = "Send copies of messages again, and leave them in the queue.")
    void resend(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "ID") List<String> ids,
            @Option(names = "--to", paramLabel = "ADDRESS", description = "Default: where each was first sent.")
                    @Nullable
                    String to,
            @Mixin Verb verb) {
        pick(verb, name, "resend", to == null ? Map.of("ids", ids) : Map.of("ids", ids, "to", to), "resent", ids);
    }

    @Command(name = "remove", description = "Delete messages, by the ids that browse shows.")
    void remove(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "ID") List<String> ids,
            @Mixin Verb.Consent consent,
            @Mixin Verb verb)
            throws IOException {
        consent.ask(shell, "delete " + ids.size() + " of the messages in " + address(name));
        pick(verb, name, "delete", Map.of("ids", ids), "deleted", ids);
    }

    private void pick(Verb verb, String name, String action, Map<String, ?> fields, String done, List<String> ids) {
        Dialog dialog = verb.open(shell);
        Doc answer = dialog.send("POST", path(name) + "/messages/" + action, fields);
        dialog.done(answer, done + " " + answer.number(done));
        long left = Set.copyOf(ids).size() - answer.number(done);
        if (left > 0) {
            throw new Failure(Exit.NOT_FOUND, left + " had left the queue, or were with a consumer");
        }
    }

    @Command(name = "redrive", description = "Move dead letters back to the queues that they came from.")
    void redrive(
            @Parameters(
                            arity = "0..1",
                            paramLabel = "NAME",
                            defaultValue = "dead-letters",
                            description = "Default: dead-letters")
                    String name,
            @Option(names = "--count", paramLabel = "N", description = "At most this many.") @Nullable Long count,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        // The count is bounded by what is there now, or a message that fails again would go round for ever.
        long wanted = Math.min(
                count == null ? Long.MAX_VALUE : count,
                dialog.get(path(name)).child("status").number("messages"));
        long moved = 0;
        try (Progress progress = new Progress(shell, "moved")) {
            for (long step = REDRIVE_STEP; step > 0 && moved < wanted; progress.reach(moved)) {
                step = dialog.send("POST", path(name) + "/redrive?max=" + Math.min(REDRIVE_STEP, wanted - moved), null)
                        .number("moved");
                moved += step;
            }
        }
        dialog.done(new Doc(Map.of("moved", moved)), "moved " + moved + " back");
    }

    @Command(name = "purge", description = "Delete every message that no consumer holds.")
    void purge(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "purge " + withContents(dialog, name));
        Doc answer = dialog.send("DELETE", path(name) + "/messages", null);
        dialog.done(answer, "purged " + answer.number("purged"));
    }

    @Command(name = "delete", description = "Delete a queue and its messages.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "delete " + withContents(dialog, name));
        dialog.done(dialog.send("DELETE", path(name), null), "deleted " + address(name));
    }

    private static String withContents(Dialog dialog, String name) {
        return address(name) + ", which holds "
                + dialog.get(path(name)).child("status").number("messages");
    }

    private static Address address(String name) {
        return new Address.Queue(name.replaceFirst("^queue://", ""));
    }

    private static String path(String name) {
        return RestClient.path(address(name));
    }
}
