package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.rest.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints messages as they come. One from a queue is acknowledged only after it has been written. */
@Command(
        name = "sub",
        description = "Print messages from a topic filter, a queue or a log.",
        footer = {"", "  crossdock sub 'topic://sensors/#'", "  crossdock sub log://app --from 1h --json"})
final class Sub implements Callable<Integer> {
    private static final int BATCH_MESSAGES = 100;
    private static final String DATA = "data: ";
    private static final String EVENT = "event: ";

    private final Shell shell;
    private long printed;

    @Parameters(paramLabel = "ADDRESS", description = "topic://FILTER, queue://NAME or log://NAME")
    String address = "";

    @Option(names = "--count", paramLabel = "N", description = "Stop after this many messages.")
    long count = Long.MAX_VALUE;

    @Option(
            names = "--from",
            paramLabel = "START",
            description =
                    "For a log: earliest, latest (the default), an offset, an ISO time, or a time ago such as 24h.")
    @Nullable
    String from;

    @Option(
            names = "--selector",
            paramLabel = "SELECTOR",
            description = "Only messages that match, as in \"region = 'eu'\".")
    @Nullable
    String selector;

    @Option(names = "--json", description = "Print each message with its envelope, as one line of JSON.")
    boolean json;

    @Option(names = "--no-newline", description = "Put nothing after a body, as when saving one to a file.")
    boolean noNewline;

    @Mixin
    ClientOptions options = new ClientOptions();

    Sub(Shell shell) {
        this.shell = shell;
    }

    @Override
    public Integer call() {
        Address source = Address.parse(address);
        if (count < 1) {
            throw Failure.usage("--count must be at least 1");
        }
        if (from != null && !(source instanceof Address.Log)) {
            throw Failure.usage("--from needs a log; a topic or a queue cannot be replayed");
        }
        RestClient client = options.connect(shell);
        String path = RestClient.path(source);
        String query = RestClient.parameter("selector", selector) + RestClient.parameter("from", from);
        if (source instanceof Address.Queue) {
            consume(client, path, query);
        } else {
            follow(client, path + (source instanceof Topic ? "?" : "/events?") + query);
        }
        return Exit.OK.code();
    }

    private void consume(RestClient client, String path, String query) {
        boolean written = true;
        while (written && printed < count) {
            String max = RestClient.parameter("max", Math.min(BATCH_MESSAGES, count - printed));
            Object messages = client.post(path + "/receive?wait=30s&lease=5m" + max + query, new byte[0])
                    .get("messages");
            if (messages == null) {
                continue;
            }
            List<String> receipts = new ArrayList<>();
            for (Object each : Json.array(messages, "the answer's messages")) {
                Map<String, @Nullable Object> message = Json.object(each, "a message");
                receipts.add(String.valueOf(message.remove("receipt")));
                print(message);
            }
            written = shell.flush();
            client.post(
                    path + "/settle",
                    Values.json(Map.of("receipts", receipts, "outcome", written ? "ack" : "release")));
        }
        if (!written) {
            throw new Failure(Exit.FAILED, "cannot write the output; the last messages went back to the queue");
        }
    }

    private void follow(RestClient client, String path) {
        try (InputStream in = client.events(path)) {
            if (shell.terminal()) {
                shell.note("listening to " + address + "; Ctrl-C stops");
            }
            Lines lines = new Lines(in);
            String event = "";
            for (byte[] bytes = lines.next(); bytes != null; bytes = lines.next()) {
                String line = new String(bytes, UTF_8);
                if (line.startsWith(EVENT)) {
                    event = line.substring(EVENT.length());
                } else if (line.startsWith(DATA)) {
                    handle(
                            event,
                            Json.object(
                                    Json.parse(Arrays.copyOfRange(bytes, DATA.length(), bytes.length)), "an event"));
                    event = "";
                }
                if (printed == count || (!lines.isReady() && !shell.flush())) {
                    break;
                }
            }
            if (!shell.flush()) {
                throw new Failure(Exit.FAILED, "cannot write the output");
            }
            if (printed < count) {
                throw new EOFException("the broker closed it");
            }
        } catch (IOException e) {
            throw client.lost(e);
        } finally {
            shell.flush();
        }
    }

    private void handle(String event, Map<String, ?> data) {
        switch (event) {
            case "" -> print(data);
            case "dropped" -> shell.note("missed " + data.get("count") + " messages by reading too slowly");
            case "ended" -> throw RestClient.refused(data);
            default -> {}
        }
    }

    /** A pipe gets a body's exact bytes. A terminal gets one line for each, with nothing that it would act on. */
    private void print(Map<String, ?> message) {
        printed++;
        if (json) {
            shell.printJson(message);
            return;
        }
        if (message.get("unreadable") != null) {
            shell.note("a message cannot be decoded: " + message.get("unreadable"));
            return;
        }
        Object encoded = message.get("bodyBase64");
        byte[] body = encoded == null
                ? Objects.toString(message.get("body"), "").getBytes(UTF_8)
                : Base64.getDecoder().decode(encoded.toString());
        if (shell.terminal()) {
            String origin = String.valueOf(message.get("address"));
            String text = new String(body, UTF_8);
            boolean binary = encoded != null && (text.indexOf(0) >= 0 || !Text.isUtf8(body));
            shell.out()
                    .print(Text.printable(
                            (origin.equals(address) ? "" : origin + "  ") + (binary ? "base64:" + encoded : text)));
        } else {
            shell.out().writeBytes(body);
        }
        if (!noNewline) {
            shell.out().write('\n');
        }
    }
}
