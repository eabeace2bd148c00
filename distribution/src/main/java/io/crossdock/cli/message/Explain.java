package io.crossdock.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Says where a message would go. */
@Command(
        name = "explain",
        description = "Show where a message would go, and why not elsewhere. It sends nothing.",
        footer = {"", "  crossdock explain topic://sensors/kitchen 21.5 -p unit=C"})
public final class Explain implements Callable<Integer> {
    private final Shell shell;

    @Parameters(
            index = "0",
            paramLabel = "ADDRESS",
            description = "topic://a/b, queue://NAME, log://NAME or space://EXCHANGE/KEY")
    String address = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "BODY",
            description = "For selectors and schemas to read; - is standard input.")
    @Nullable
    String body;

    @Option(names = "--as", paramLabel = "USER", description = "Check this user's permissions rather than your own.")
    @Nullable
    String sender;

    @Mixin
    MessageOptions message = new MessageOptions();

    @Mixin
    Verb verb = new Verb();

    public Explain(Shell shell) {
        this.shell = shell;
    }

    @Override
    public Integer call() throws IOException {
        Dialog dialog = verb.open(shell);
        byte[] bytes = "-".equals(body)
                ? shell.in().readAllBytes()
                : Objects.requireNonNullElse(body, "").getBytes(UTF_8);
        Doc answer = dialog.send(
                "POST",
                "/v1/explain?" + RestClient.parameter("address", address) + RestClient.parameter("user", sender),
                message.with(MessageOptions.body(bytes)));
        dialog.show(answer, () -> print(dialog, answer));
        return Exit.OK.code();
    }

    private void print(Dialog dialog, Doc answer) {
        List<Doc> targets = answer.children("targets");
        long count = targets.size() + answer.number("omittedTargets");
        String to = answer.text("address");
        if (answer.has("refusal")) {
            shell.line("A message to " + to + " would be refused: " + answer.text("refusal"));
        } else {
            shell.line("A message to " + to + " would reach "
                    + (count == 0 ? "nothing that exists now." : count == 1 ? "1 receiver." : count + " receivers."));
        }
        answer.list("notes").forEach(note -> shell.line(String.valueOf(note)));
        String heading = answer.has("refusal") ? "It would otherwise reach" : "Receivers";
        dialog.section(heading, targets, new Table(), target -> {
            String via = target.has("via") ? "by " + target.text("via") : "by name";
            return List.of(who(target), via, target.text("warning"));
        });
        List<Doc> misses = answer.children("nearMisses");
        dialog.section(
                "Near misses",
                misses,
                new Table(),
                miss -> List.of(who(miss), miss.text("via"), miss.text("obstacle") + ": " + miss.text("why")));
        if (count == 0) {
            misses.stream().filter(miss -> miss.has("suggestion")).findFirst().ifPresent(miss -> {
                shell.line("");
                shell.line("Did you mean " + miss.text("suggestion") + "?");
            });
        }
        if (count > 0 || body != null) {
            dialog.section(
                    "As each protocol would get it",
                    answer.children("views"),
                    new Table(),
                    view -> List.of(view.text("protocol"), describe(view)));
        }
    }

    private static String who(Doc receiver) {
        return receiver.has("address") ? receiver.text("address") : Words.client(receiver.child("client"));
    }

    private static String describe(Doc view) {
        if (view.has("refusal")) {
            return "cannot be delivered: " + view.text("refusal");
        }
        String dropped = view.joined("dropped");
        return view.text("fields") + (dropped.isEmpty() ? "" : "  DROPS " + dropped);
    }
}
