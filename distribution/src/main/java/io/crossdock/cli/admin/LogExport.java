package io.crossdock.cli.admin;

import io.crossdock.api.Address;
import io.crossdock.api.LogStart;
import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.shell.Progress;
import io.crossdock.cli.shell.Shell;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Writes a range of a log as JSON lines. */
@Command(
        name = "export",
        description = "Write a log's records as JSON lines, in order within each partition.",
        footer = {"", "  crossdock log export sales --from 2030-01-01T00:00:00Z --to 2030-01-02T00:00:00Z > day.jsonl"})
public final class LogExport implements Runnable {

    private final Shell shell;

    @Parameters(paramLabel = "NAME", description = "The log.")
    String name = "";

    @Option(
            names = "--from",
            paramLabel = "START",
            description = "earliest (the default), an offset, an ISO time, or a time ago such as 24h.")
    String from = "earliest";

    @Option(
            names = "--to",
            paramLabel = "END",
            description = "Stop before this offset or time. The default is the log's end.")
    String to = "latest";

    @Option(
            names = "--topic",
            paramLabel = "FILTER",
            description = "Only records that were published on a matching topic.")
    @Nullable
    String topic;

    @Option(names = "--selector", paramLabel = "SELECTOR", description = "Only records that match.")
    @Nullable
    String selector;

    @Mixin
    ClientOptions options = new ClientOptions();

    public LogExport(Shell shell) {
        this.shell = shell;
    }

    @Override
    public void run() {
        RestClient client = options.connect(shell);
        // A relative time is resolved once, or the end would move with each page.
        String end = LogStart.parse(to, System.currentTimeMillis()) instanceof LogStart.Time time
                ? Instant.ofEpochMilli(time.epochMillis()).toString()
                : to;
        String path = RestClient.path(new Address.Log(name)) + "/records?limit=1000" + RestClient.parameter("to", end)
                + RestClient.parameter("topic", topic) + RestClient.parameter("selector", selector);
        String place = RestClient.parameter("from", from);
        try (Progress progress = new Progress(shell, "exported")) {
            long written = 0;
            for (boolean more = true; more; ) {
                Doc page = new Doc(client.get(path + place));
                page.children("records").forEach(record -> shell.printJson(record.fields()));
                shell.flushOrFail();
                written += page.list("records").size();
                more = page.flag("more");
                if (more && !shell.terminal()) {
                    progress.reach(written);
                }
                place = RestClient.parameter("cursor", page.text("cursor"));
            }
        }
    }
}
