package io.crossdock.cli.admin;

import io.crossdock.api.Text;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages roles. */
@Command(name = "role", description = "Manage roles.")
public record RoleCommand(Shell shell) {

    @Command(name = "list", description = "List the roles and their rights.")
    void list(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.get("/v1/roles").children("roles"),
                "there are only admin and monitor; see 'crossdock role set --help'",
                new Table("NAME", "SEND", "RECEIVE", "MANAGE", "DENY"),
                role -> List.of(
                        role.text("name"),
                        rights(role, "send", "write"),
                        rights(role, "receive", "read"),
                        rights(role, "manage", "configure"),
                        role.joined("deny")));
    }

    private static String rights(Doc role, String patterns, String expression) {
        return (role.joined(patterns)
                        + (role.text(expression).isEmpty()
                                ? ""
                                : " " + expression + " /" + role.text(expression) + "/"))
                .strip();
    }

    @Command(name = "set", description = "Create or replace a role. Each option may be repeated.")
    void set(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--send", paramLabel = "PATTERN", description = "Such as topic://sensors/#") @Nullable
                    List<String> send,
            @Option(names = "--receive", paramLabel = "PATTERN") @Nullable List<String> receive,
            @Option(names = "--manage", paramLabel = "PATTERN") @Nullable List<String> manage,
            @Option(names = "--deny", paramLabel = "RULE", description = "Such as 'receive topic://payroll/#'")
                    @Nullable
                    List<String> deny,
            @Option(
                            names = "--expression",
                            paramLabel = "RIGHT=REGEX",
                            description = "configure, write or read, as in RabbitMQ.")
                    @Nullable
                    Map<String, String> expressions,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Map<String, Object> rights = new HashMap<>(expressions == null ? Map.of() : expressions);
        rights.putAll(Map.of(
                "send", orNone(send), "receive", orNone(receive), "manage", orNone(manage), "deny", orNone(deny)));
        dialog.done(dialog.send("PUT", path(name), rights), "defined the role " + name);
    }

    private static List<String> orNone(@Nullable List<String> patterns) {
        return patterns == null ? List.of() : patterns;
    }

    @Command(name = "delete", description = "Delete a role, and close the connections that lose a right by that.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "delete the role " + Text.quote(name));
        dialog.done(dialog.send("DELETE", path(name), null), "deleted the role " + name);
    }

    private static String path(String name) {
        return "/v1/roles/" + RestClient.encode(name);
    }
}
