package io.crossdock.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Lines;
import io.crossdock.cli.shell.Progress;
import io.crossdock.cli.shell.Shell;
import io.crossdock.rest.codec.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Sends messages in the JSON form, and ends once the broker has stored them. */
@Command(
        name = "pub",
        description = "Send to a topic, a queue or a log.",
        footer = {
            "",
            "  crossdock pub topic://sensors/kitchen 21.5",
            "  tail -f app.log | crossdock pub log://app --lines"
        })
public final class Pub implements Callable<Integer> {
    private static final int BATCH_MESSAGES = 1_000;
    private static final int BATCH_BYTES = 256 * 1024;

    private final Shell shell;
    private final Progress progress;
    private final List<Map<String, ?>> batch = new ArrayList<>();
    private long batchBytes;
    private long sent;
    private long unrouted;
    private long duplicates;

    @Parameters(index = "0", paramLabel = "ADDRESS", description = "topic://a/b, queue://NAME or log://NAME")
    String address = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "BODY", description = "Default: all of standard input.")
    @Nullable
    String body;

    @Option(names = "--lines", description = "Send each line of standard input as a message.")
    boolean lines;

    @Option(names = "--json-lines", description = "Read a message from each line, as 'sub --json' prints them.")
    boolean jsonLines;

    @Option(names = "--count", paramLabel = "N", description = "Send each message this many times.")
    long count = 1;

    @Mixin
    MessageOptions envelope = new MessageOptions();

    @Option(names = "--json", description = "Print the broker's answer for each message.")
    boolean json;

    @Mixin
    ClientOptions options = new ClientOptions();

    public Pub(Shell shell) {
        this.shell = shell;
        progress = new Progress(shell, "sent");
    }

    @Override
    public Integer call() throws IOException {
        Address to = Address.parse(address);
        if (count < 1) {
            throw Failure.usage("--count must be at least 1");
        }
        if ((body != null ? 1 : 0) + (lines ? 1 : 0) + (jsonLines ? 1 : 0) > 1) {
            throw Failure.usage("give only one of BODY, --lines and --json-lines");
        }
        RestClient client = options.connect(shell);
        try (progress) {
            if (lines || jsonLines) {
                sendLines(client, to);
            } else {
                byte[] bytes = body != null ? body.getBytes(UTF_8) : shell.in().readAllBytes();
                add(client, to, MessageOptions.body(bytes), bytes.length);
            }
            flush(client, to);
        } catch (Failure failure) {
            if (sent > 0) {
                shell.note("the first " + sent + " messages were sent");
            }
            throw failure;
        }
        report(to);
        return Exit.OK.code();
    }

    /** Lines that have already arrived are sent as one batch, and no line waits for the next. */
    private void sendLines(RestClient client, Address to) throws IOException {
        Lines input = new Lines(shell.in());
        long number = 0;
        for (byte[] line = input.next(); line != null; line = input.next()) {
            number++;
            if (lines) {
                add(client, to, MessageOptions.body(line), line.length);
            } else if (line.length > 0) {
                try {
                    add(client, to, Json.object(Json.parse(line), "a message"), line.length);
                } catch (Refusal malformed) {
                    flush(client, to);
                    throw Failure.usage("line " + number + " of the input: " + malformed.detail());
                }
            }
            if (!input.isReady()) {
                flush(client, to);
            }
        }
    }

    private void add(RestClient client, Address to, Map<String, ?> fields, int sizeBytes) {
        Map<String, ?> message = envelope.with(fields);
        for (long i = 0; i < count; i++) {
            batch.add(message);
            batchBytes += sizeBytes;
            if (batch.size() >= BATCH_MESSAGES || batchBytes >= BATCH_BYTES) {
                flush(client, to);
            }
        }
    }

    private void flush(RestClient client, Address to) {
        if (batch.isEmpty()) {
            return;
        }
        String path = RestClient.sendPath(to);
        List<?> results = batch.size() == 1
                ? List.of(client.post(path, Values.json(batch.get(0))))
                : Json.array(client.post(path, Values.json(batch)).get("results"), "the answer's results");
        for (Object each : results) {
            Map<String, ?> result = Json.object(each, "a result");
            sent++;
            unrouted += Objects.equals(result.get("routed"), false) ? 1 : 0;
            duplicates += Objects.equals(result.get("duplicate"), true) ? 1 : 0;
            if (json) {
                shell.printJson(result);
            }
        }
        shell.flush();
        if (!json) {
            progress.reach(sent);
        }
        batch.clear();
        batchBytes = 0;
    }

    private void report(Address to) {
        if (json) {
            return;
        }
        if (unrouted > 0 && !envelope.retain) {
            shell.note("no subscriber, queue or log took "
                    + (sent == 1 ? "the message" : unrouted + " of " + sent + " messages") + " on " + to
                    + "; 'crossdock explain' shows what nearly did");
        }
        if (duplicates > 0) {
            shell.note(duplicates + " of " + sent + " were duplicates, and were not stored again");
        }
        if (shell.terminal()) {
            shell.note("sent " + sent + " to " + to);
        }
    }
}
