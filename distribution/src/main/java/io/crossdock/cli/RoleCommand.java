package io.crossdock.cli;

import io.crossdock.api.Values;
import io.crossdock.rest.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages roles. */
@Command(name = "role", description = "Manage roles.")
final class RoleCommand {
    private final Shell shell;

    RoleCommand(Shell shell) {
        this.shell = shell;
    }

    @Command(name = "list", description = "Print each role as a line of JSON.")
    void list(@Mixin ClientOptions broker) {
        Json.array(broker.connect(shell).get("/v1/roles").get("roles"), "roles").forEach(shell::printJson);
        shell.flush();
    }

    @Command(name = "set", description = "Create or replace a role. Each option may be repeated.")
    void set(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--send", paramLabel = "PATTERN", description = "Such as topic://sensors/#") @Nullable
                    List<String> send,
            @Option(names = "--receive", paramLabel = "PATTERN") @Nullable List<String> receive,
            @Option(names = "--manage", paramLabel = "PATTERN") @Nullable List<String> manage,
            @Mixin ClientOptions broker) {
        broker.connect(shell)
                .send(
                        "PUT",
                        UserCommand.path("roles", name),
                        Values.json(
                                Map.of("send", orNone(send), "receive", orNone(receive), "manage", orNone(manage))));
    }

    private static List<String> orNone(@Nullable List<String> patterns) {
        return patterns == null ? List.of() : patterns;
    }

    @Command(name = "delete", description = "Delete a role, and close the connections that lose a right by that.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin ClientOptions broker) {
        broker.connect(shell).send("DELETE", UserCommand.path("roles", name), null);
    }
}
