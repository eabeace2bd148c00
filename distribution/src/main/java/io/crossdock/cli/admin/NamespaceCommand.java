package io.crossdock.cli.admin;

import io.crossdock.api.Namespace;
import io.crossdock.api.Text;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Manages namespaces and their quotas. */
@Command(name = "namespace", description = "Manage namespaces and their quotas.")
public record NamespaceCommand(Shell shell) {
    private static final String QUOTAS = "maxDisk, maxMemory, maxConnections, maxDestinations or maxRate.";

    @Command(name = "list", description = "List the namespaces that you monitor or administer.")
    void list(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages("/v1/namespaces?", "namespaces", Long.MAX_VALUE),
                "you monitor or administer none",
                new Table("NAME", "QUEUES", "LOGS", "CONNECTIONS", "DISK", "MEMORY"),
                namespace -> {
                    Doc status = namespace.child("status");
                    return List.of(
                            namespace.text("name"),
                            status.number("queues"),
                            status.number("logs"),
                            status.number("connections"),
                            use(status, "disk"),
                            use(status, "memory"));
                });
    }

    private static String use(Doc status, String what) {
        long limitBytes = status.number(what + "LimitBytes");
        return Words.size(status.number(what + "Bytes")) + (limitBytes == 0 ? "" : " of " + Words.size(limitBytes));
    }

    @Command(name = "describe", aliases = "show", description = "Show a namespace's quotas, use and shares.")
    void describe(@Parameters(paramLabel = "NAME") String name, @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Doc found = dialog.get(path(name));
        dialog.show(found, () -> {
            shell.line("namespace " + name);
            dialog.fields(found, "name");
            shell.line("");
            shell.line("Status");
            dialog.fields(found.child("status"));
            List<Doc> shares = dialog.get("/v1/shares").children("shares").stream()
                    .filter(share -> share.cells("from", "to").contains(name))
                    .toList();
            dialog.section("Shares", shares, ShareCommand.table(), ShareCommand::row);
        });
    }

    @Command(name = "create", description = "Create a namespace.")
    void create(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", paramLabel = "QUOTA=VALUE", description = QUOTAS) @Nullable
                    Map<String, String> quotas,
            @Mixin Verb verb) {
        Dialog dialog = asBrokersAdministrator(verb);
        if (dialog.find(path(name)).isPresent()) {
            throw new Failure(Exit.FAILED, "the namespace " + name + " exists; 'crossdock namespace set' changes it");
        }
        dialog.done(
                dialog.send("PUT", path(name), quotas == null ? Map.of() : quotas), "created the namespace " + name);
    }

    @Command(name = "set", description = "Change some quotas, and leave the others. 0 restores the default.")
    void set(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "QUOTA=VALUE", description = QUOTAS)
                    Map<String, String> quotas,
            @Mixin Verb verb) {
        Dialog dialog = asBrokersAdministrator(verb);
        Map<String, Object> fields = new LinkedHashMap<>(dialog.get(path(name)).fields());
        fields.putAll(quotas);
        dialog.done(dialog.send("PUT", path(name), fields), "changed the namespace " + name);
    }

    @Command(name = "delete", description = "Close its clients, and delete it with its messages, shares and users.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = asBrokersAdministrator(verb);
        Doc status = dialog.get(path(name)).child("status");
        long users = dialog.pages("/v1/users?", "users", Long.MAX_VALUE).stream()
                .filter(user -> user.text("namespace").equals(name))
                .count();
        consent.ask(
                shell,
                "delete the namespace " + Text.quote(name) + " (queues: " + status.number("queues") + ", logs: "
                        + status.number("logs") + ", users: " + users + ", stored: "
                        + Words.size(status.number("diskBytes")) + ")");
        dialog.done(dialog.send("DELETE", path(name) + "?force=true", null), "deleted the namespace " + name);
    }

    /** CROSSDOCK_NAMESPACE may name the very one that is to be made or deleted. */
    private Dialog asBrokersAdministrator(Verb verb) {
        return verb.open(shell).in(Namespace.DEFAULT);
    }

    private static String path(String name) {
        return "/v1/namespaces/" + Namespace.checkName(name);
    }
}
