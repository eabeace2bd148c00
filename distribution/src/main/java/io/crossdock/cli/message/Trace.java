package io.crossdock.cli.message;

import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.EventReader;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Shell;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints what happens to real messages, one line for each step. */
@Command(
        name = "trace",
        description = "Follow real messages through the broker for a while.",
        footer = {"", "  crossdock trace 'orders/#' --for 30s", "  crossdock trace 'queue://jobs.*'"})
public final class Trace implements Runnable {
    private static final DateTimeFormatter CLOCK =
            DateTimeFormatter.ofPattern("HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneId.systemDefault());

    private final Shell shell;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILTER",
            description = "A topic filter, queue://PATTERN or log://PATTERN. Default: #, which is everything.")
    String filter = "#";

    @Option(names = "--for", paramLabel = "DURATION", description = "Stop after this time, at most 1h. Default: 1m")
    @Nullable
    String duration;

    @Option(names = "--count", paramLabel = "N", description = "Stop after this many events. Default: 10000")
    @Nullable
    Long count;

    @Option(names = "--selector", paramLabel = "SELECTOR", description = "Only messages that match.")
    @Nullable
    String selector;

    @Mixin
    Verb verb = new Verb();

    public Trace(Shell shell) {
        this.shell = shell;
    }

    @Override
    public void run() {
        Dialog dialog = verb.open(shell);
        String path = "/v1/trace?" + RestClient.parameter("filter", filter) + RestClient.parameter("for", duration)
                + RestClient.parameter("limit", count) + RestClient.parameter("selector", selector);
        String doing = "tracing " + filter + " for " + Objects.requireNonNullElse(duration, "1m");
        EventReader.follow(shell, dialog.client(), path, doing, (event, data) -> {
            if (event.equals("dropped")) {
                shell.flush();
                shell.note("missed " + data.get("count") + " events; narrow the filter or add a --selector");
            } else if (event.isEmpty() && dialog.json()) {
                shell.printJson(data);
            } else if (event.isEmpty()) {
                shell.line(line(new Doc(data)));
            }
            return !event.equals("done");
        });
    }

    private static String line(Doc event) {
        Doc message = event.child("message");
        String step = event.text("step");
        boolean arrives = step.equals("accepted") || step.equals("refused");
        String direction = step.equals("delivered") ? "to " : "from ";
        String rest = Stream.of(
                        event.has("place") ? event.text("place") : step.equals("routed") ? "" : message.text("address"),
                        event.has("client") ? direction + Words.client(event.child("client")) : "",
                        event.text("detail"),
                        arrives && message.has("traceparent") ? "traceparent " + message.text("traceparent") : "",
                        arrives ? message.text("preview") : "")
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("  "));
        String time = CLOCK.format(Instant.parse(event.text("at")));
        return "%s  %-8s  %-13s  %s".formatted(time, message.has("tag") ? message.text("tag") : "-", step, rest);
    }
}
