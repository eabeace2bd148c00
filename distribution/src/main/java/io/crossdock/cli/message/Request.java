package io.crossdock.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Quantities;
import io.crossdock.api.Values;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Sends a request, and prints its reply. */
@Command(
        name = "request",
        description = "Send a request and print the reply.",
        footer = {"", "  crossdock request queue://prices croissant --timeout 5s"})
public final class Request implements Callable<Integer> {
    private static final Duration MARGIN = Duration.ofSeconds(30);

    private final Shell shell;

    @Parameters(index = "0", paramLabel = "ADDRESS", description = "topic://a/b, queue://NAME or log://NAME")
    String address = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "BODY", description = "Default: all of standard input.")
    @Nullable
    String body;

    @Option(names = "--timeout", paramLabel = "DURATION", description = "How long to wait, up to 5m. Default: 10s")
    String timeout = "10s";

    @Option(names = "--no-newline", description = "Put nothing after the reply's body.")
    boolean noNewline;

    @Mixin
    MessageOptions message = new MessageOptions();

    @Mixin
    Verb verb = new Verb();

    public Request(Shell shell) {
        this.shell = shell;
    }

    @Override
    public Integer call() throws IOException {
        String path = RestClient.sendPath(Address.parse(address)) + "?" + RestClient.parameter("reply", timeout);
        Duration patience = Quantities.parseDuration(timeout).plus(MARGIN);
        Dialog dialog = verb.open(shell);
        byte[] json = Values.json(message.with(MessageOptions.body(
                body != null ? body.getBytes(UTF_8) : shell.in().readAllBytes())));
        Doc reply = new Doc(
                dialog.client().send("POST", path, json, (int) Math.min(patience.toMillis(), Integer.MAX_VALUE)));
        dialog.show(reply, () -> shell.printBody(reply.fields(), "", !noNewline));
        return Exit.OK.code();
    }
}
