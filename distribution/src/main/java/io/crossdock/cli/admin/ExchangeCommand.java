package io.crossdock.cli.admin;

import io.crossdock.api.Text;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages exchanges and their bindings. */
@Command(name = "exchange", description = "Manage exchanges and their bindings.")
public record ExchangeCommand(Shell shell) {
    private static final String TARGET = "queue://NAME, log://NAME or exchange://NAME";

    @Command(name = "list", description = "List the exchanges.")
    void list(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages("/v1/exchanges?", "exchanges", Long.MAX_VALUE),
                "you have a right on none",
                new Table("NAME", "TYPE", "BINDINGS", "ALTERNATE"),
                exchange -> exchange.cells("name", "type", "bindingCount", "alternate"));
    }

    @Command(name = "describe", description = "Show an exchange and its bindings.")
    void describe(@Parameters(paramLabel = "NAME") String name, @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Doc found = dialog.get(path(name));
        dialog.show(found, () -> {
            shell.line("exchange " + name);
            dialog.fields(found, "name");
            dialog.fields(found.child("arguments"));
            dialog.section(
                    "Bindings",
                    found.children("bindings"),
                    new Table("ID", "TO", "KEY", "MATCH", "HEADERS"),
                    binding -> binding.cells("id", "to", "key", "match", "headers"));
        });
    }

    @Command(name = "create", description = "Create a durable exchange.")
    void create(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = "--type",
                            required = true,
                            paramLabel = "TYPE",
                            description = "direct, fanout, topic, headers, x-consistent-hash or x-delayed-message.")
                    String type,
            @Option(names = "--internal", description = "Let only other exchanges send to it.") boolean internal,
            @Option(names = "--argument", paramLabel = "KEY=VALUE", description = "Such as alternate-exchange=spill.")
                    @Nullable
                    Map<String, String> arguments,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        if (dialog.find(path(name)).isPresent()) {
            throw new Failure(Exit.FAILED, "the exchange " + Text.quote(name) + " exists");
        }
        Map<String, ?> fields =
                Map.of("type", type, "internal", internal, "arguments", arguments == null ? Map.of() : arguments);
        dialog.done(dialog.send("PUT", path(name), fields), "created the exchange " + name);
    }

    @Command(name = "bind", description = "Lead its messages on to a queue, a log or another exchange.")
    void bind(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1", paramLabel = "TARGET", description = TARGET) String target,
            @Parameters(
                            index = "2",
                            paramLabel = "KEY",
                            defaultValue = "",
                            description = "A key, a pattern or a weight.")
                    String key,
            @Option(names = "--argument", paramLabel = "KEY=VALUE", description = "A wanted header, or x-match.")
                    @Nullable
                    Map<String, String> arguments,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Map<String, ?> fields = Map.of("to", target, "key", key, "arguments", arguments == null ? Map.of() : arguments);
        dialog.done(dialog.send("POST", path(name) + "/bindings", fields), "bound " + target);
    }

    @Command(name = "unbind", description = "Remove a binding.")
    void unbind(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1", paramLabel = "TARGET", description = TARGET + ", or the binding's id.")
                    String target,
            @Parameters(index = "2", paramLabel = "KEY", defaultValue = "") String key,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        List<Doc> meant = dialog.get(path(name)).children("bindings").stream()
                .filter(binding -> binding.text("id").equals(target)
                        || binding.cells("to", "key").equals(List.of(target, key)))
                .toList();
        if (meant.size() != 1) {
            throw new Failure(
                    meant.isEmpty() ? Exit.NOT_FOUND : Exit.USAGE,
                    meant.size() + " bindings match; 'crossdock exchange describe' shows the id of each");
        }
        dialog.done(
                dialog.send("DELETE", path(name) + "/bindings/" + meant.get(0).text("id"), null),
                "unbound " + meant.get(0).text("to"));
    }

    @Command(name = "delete", description = "Delete an exchange, with the bindings from and to it.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(
                shell,
                "delete the exchange " + Text.quote(name) + " (bindings: "
                        + dialog.get(path(name)).list("bindings").size() + ")");
        dialog.done(dialog.send("DELETE", path(name), null), "deleted the exchange " + name);
    }

    private static String path(String name) {
        return "/v1/exchanges/" + RestClient.encode(name);
    }
}
