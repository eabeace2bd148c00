package io.crossdock.cli.message;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.client.EventReader;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.rest.codec.Json;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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
public final class Sub implements Runnable {
    private static final int BATCH_MESSAGES = 100;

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

    public Sub(Shell shell) {
        this.shell = shell;
    }

    @Override
    public void run() {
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
    }

    private void consume(RestClient client, String path, String query) {
        while (printed < count) {
            String max = RestClient.parameter("max", Math.min(BATCH_MESSAGES, count - printed));
            Object messages = client.post(path + "/receive?wait=30s&lease=5m" + max + query, new byte[0])
                    .get("messages");
            if (messages == null) {
                continue;
            }
            List<String> taken = new ArrayList<>();
            List<String> left = new ArrayList<>();
            for (Object each : Json.array(messages, "the answer's messages")) {
                Map<String, @Nullable Object> message = Json.object(each, "a message");
                String receipt = String.valueOf(message.remove("receipt"));
                (left.isEmpty() && write(message) ? taken : left).add(receipt);
            }
            settle(client, path, taken, "ack");
            settle(client, path, left, "release");
            if (!left.isEmpty()) {
                throw new Failure(Exit.FAILED, "cannot write the output; the last messages went back to the queue");
            }
        }
    }

    /** With a count there is no wait for the reader, which may read the messages only after this command has ended. */
    private boolean write(Map<String, ?> message) {
        if (count != Long.MAX_VALUE) {
            print(shell, message);
            return shell.flush();
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        print(shell.writingTo(bytes), message);
        return shell.handOver(bytes.toByteArray());
    }

    private static void settle(RestClient client, String path, List<String> receipts, String outcome) {
        if (!receipts.isEmpty()) {
            client.post(path + "/settle", Values.json(Map.of("receipts", receipts, "outcome", outcome)));
        }
    }

    private void follow(RestClient client, String path) {
        EventReader.follow(shell, client, path, "listening to " + address, (event, data) -> {
            if (event.isEmpty()) {
                print(shell, data);
            } else if (event.equals("dropped")) {
                shell.note("missed " + data.get("count") + " messages by reading too slowly");
            }
            return printed < count;
        });
    }

    private void print(Shell to, Map<String, ?> message) {
        printed++;
        String origin = String.valueOf(message.get("address"));
        if (json) {
            to.printJson(message);
        } else {
            to.printBody(message, origin.equals(address) ? "" : origin + "  ", !noNewline);
        }
    }
}
