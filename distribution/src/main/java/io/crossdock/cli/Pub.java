package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.rest.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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
final class Pub implements Callable<Integer> {
    private static final int BATCH_MESSAGES = 1_000;
    private static final int BATCH_BYTES = 256 * 1024;

    private final Shell shell;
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

    @Option(
            names = {"-p", "--property"},
            paramLabel = "NAME=VALUE",
            description = "Add a property.")
    Map<String, String> properties = new LinkedHashMap<>();

    @Option(names = "--key", paramLabel = "KEY", description = "Keeps order in a queue, and picks a log's partition.")
    @Nullable
    String key;

    @Option(names = "--content-type", paramLabel = "TYPE", description = "Such as application/json.")
    @Nullable
    String contentType;

    @Option(names = "--correlation-id", paramLabel = "ID", description = "Ties a reply to its request.")
    @Nullable
    String correlationId;

    @Option(names = "--priority", paramLabel = "N", description = "From 0 to 255; higher goes first. Default: 4")
    @Nullable
    Integer priority;

    @Option(names = "--ttl", paramLabel = "DURATION", description = "Expire after this time, such as 30s.")
    @Nullable
    String ttl;

    @Option(names = "--delay", paramLabel = "DURATION", description = "Queues hold it back for this time.")
    @Nullable
    String delay;

    @Option(names = "--retain", description = "Keep it for the topic's later subscribers.")
    boolean retain;

    @Option(names = "--json", description = "Print the broker's answer for each message.")
    boolean json;

    @Mixin
    ClientOptions options = new ClientOptions();

    Pub(Shell shell) {
        this.shell = shell;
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
        try {
            if (lines || jsonLines) {
                sendLines(client, to);
            } else {
                byte[] bytes = body != null ? body.getBytes(UTF_8) : shell.in().readAllBytes();
                add(client, to, withBody(bytes), bytes.length);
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

    /** Lines that are already there go as one batch, and none waits for the next. */
    private void sendLines(RestClient client, Address to) throws IOException {
        Lines input = new Lines(shell.in());
        long number = 0;
        for (byte[] line = input.next(); line != null; line = input.next()) {
            number++;
            if (lines) {
                add(client, to, withBody(line), line.length);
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

    private static Map<String, ?> withBody(byte[] bytes) {
        return Text.looksLikeText(bytes) ? Map.of("body", new String(bytes, UTF_8)) : Map.of("bodyBase64", bytes);
    }

    private void add(RestClient client, Address to, Map<String, ?> fields, int sizeBytes) {
        Map<String, @Nullable Object> message = envelope();
        message.putAll(fields);
        for (long i = 0; i < count; i++) {
            batch.add(message);
            batchBytes += sizeBytes;
            if (batch.size() >= BATCH_MESSAGES || batchBytes >= BATCH_BYTES) {
                flush(client, to);
            }
        }
    }

    private Map<String, @Nullable Object> envelope() {
        Map<String, @Nullable Object> fields = new HashMap<>();
        fields.put("key", key);
        fields.put("contentType", contentType);
        fields.put("correlationId", correlationId);
        fields.put("priority", priority);
        fields.put("ttl", ttl);
        fields.put("delay", delay);
        fields.put("retain", retain ? true : null);
        fields.values().removeIf(Objects::isNull);
        if (!properties.isEmpty()) {
            fields.put("properties", properties);
            fields.put(
                    "propertyTypes",
                    properties.keySet().stream().collect(Collectors.toMap(name -> name, name -> "untyped")));
        }
        return fields;
    }

    private void flush(RestClient client, Address to) {
        if (batch.isEmpty()) {
            return;
        }
        String path = RestClient.path(to)
                + (to instanceof Topic ? "" : to instanceof Address.Queue ? "/messages" : "/records");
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
        batch.clear();
        batchBytes = 0;
    }

    private void report(Address to) {
        if (json) {
            return;
        }
        if (unrouted > 0 && !retain) {
            shell.note("no subscriber, queue or log took "
                    + (sent == 1 ? "the message" : unrouted + " of " + sent + " messages") + " on " + to);
        }
        if (duplicates > 0) {
            shell.note(duplicates + " of " + sent + " were duplicates, and were not stored again");
        }
        if (shell.terminal()) {
            shell.note("sent " + sent + " to " + to);
        }
    }
}
