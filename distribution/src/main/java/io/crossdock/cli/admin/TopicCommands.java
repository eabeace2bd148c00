package io.crossdock.cli.admin;

import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code topic}. Topics are never created, so only retained or active ones can be listed. */
@Command(name = "topic", description = "Show retained messages, busy topics, and those that matched nothing.")
public record TopicCommands(Shell shell) {
    private static final long SAMPLE_MILLIS = 2_000;

    @Command(name = "list", description = "Watch for two seconds, and list the topics that were published on.")
    void list(@Mixin Verb verb) throws InterruptedException {
        Dialog dialog = verb.open(shell);
        // The broker starts counting flows at the first request for them.
        dialog.get("/v1/flows");
        Thread.sleep(SAMPLE_MILLIS);
        dialog.list(
                dialog.get("/v1/flows").children("flows").stream()
                        .filter(flow -> flow.text("kind").equals("send")
                                && flow.text("to").startsWith("topic://"))
                        .toList(),
                "nothing was published; 'crossdock topic retained' shows what topics keep",
                new Table("TOPIC", "PER SECOND", "PROTOCOL", "SENDER"),
                flow -> List.of(
                        flow.text("to"),
                        new BigDecimal(flow.text("rate")).setScale(1, RoundingMode.HALF_UP),
                        flow.text("protocol"),
                        flow.text("from")));
    }

    @Command(name = "retained", description = "List the retained messages.")
    void retained(
            @Parameters(arity = "0..1", paramLabel = "FILTER", defaultValue = "#") String filter,
            @Option(
                            names = "--count",
                            paramLabel = "N",
                            defaultValue = "1000",
                            description = "At most this many. Default: 1000")
                    long count,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages("/v1/retained?" + RestClient.parameter("filter", bare(filter)), "retained", count),
                "nothing is retained there; 'crossdock pub --retain' keeps a message",
                new Table("TOPIC", "BODY"),
                message -> List.of(message.text("address"), Words.body(message)));
    }

    @Command(name = "clear", description = "Delete a topic's retained message. Its subscribers get an empty one.")
    void clear(@Parameters(paramLabel = "TOPIC") String topic, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "clear the retained message of " + Text.quote(topic));
        String path = RestClient.path(Topic.of(bare(topic)));
        dialog.done(dialog.send("POST", path, Map.of("body", "", "retain", true)), "cleared it");
    }

    @Command(name = "unmatched", description = "List the latest topics on which a message matched nothing.")
    void unmatched(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        List<Doc> all = dialog.get("/v1/unmatched").children("unmatched");
        dialog.list(
                all,
                "every message has matched something",
                new Table("ADDRESS", "MESSAGES", "LAST", "FROM"),
                each -> List.of(
                        each.text("address"),
                        each.number("count"),
                        Words.ago(each.text("lastAt")),
                        Words.client(each.child("client"))));
        if (!all.isEmpty() && !dialog.json()) {
            shell.note("'crossdock explain ADDRESS' shows what nearly matched");
        }
    }

    private static String bare(String topic) {
        return topic.replaceFirst("^topic://", "");
    }
}
