package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.PasswordHash;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Users;
import io.crossdock.api.Values;
import io.crossdock.core.SecuritySettings;
import io.crossdock.rest.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages users. A new password comes from the terminal or standard input, never from an argument that others could see. */
@Command(name = "user", description = "Manage users.")
final class UserCommand {
    private final Shell shell;

    UserCommand(Shell shell) {
        this.shell = shell;
    }

    @Command(name = "list", description = "List the users and their roles.")
    void list(
            @Option(names = "--json", description = "One JSON object on each line.") boolean json,
            @Mixin ClientOptions broker) {
        RestClient client = broker.connect(shell);
        Object after = null;
        do {
            Map<String, ?> page = client.get("/v1/users?limit=1000" + RestClient.parameter("after", after));
            for (Object item : Json.array(page.get("users"), "users")) {
                Map<String, ?> user = Json.object(item, "a user");
                if (json) {
                    shell.printJson(user);
                } else {
                    shell.out()
                            .println(Text.printable("%-24s %s".formatted(user.get("name"), joined(user.get("roles")))));
                }
            }
            after = page.get("next");
        } while (shell.flush() && after != null);
    }

    private static String joined(@Nullable Object roles) {
        return Json.array(roles, "roles").stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    @Command(
            name = "set",
            description = "Create a user, or change what is given of one. It asks for the password, or reads a line.")
    void set(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = "--role",
                            paramLabel = "ROLE",
                            split = ",",
                            description = "Its roles, in place of those that it has.")
                    @Nullable
                    List<String> roles,
            @Option(names = "--limit", paramLabel = "KEY=N", description = "Such as maxConnections=10.") @Nullable
                    Map<String, String> limits,
            @Option(names = "--keep-password", description = "Leave it with the password that it has, or with none.")
                    boolean keepPassword,
            @Mixin ClientOptions broker)
            throws IOException {
        RestClient client = broker.connect(shell);
        Map<String, Object> fields = new LinkedHashMap<>(existing(client, name));
        if (roles != null) {
            fields.put("roles", roles.stream().filter(role -> !role.isEmpty()).toList());
        }
        if (limits != null) {
            fields.putAll(limits);
        }
        if (!keepPassword) {
            fields.put("password", readPassword());
        }
        client.send("PUT", path("users", name), Values.json(fields));
    }

    private static Map<String, ?> existing(RestClient client, String name) {
        try {
            return client.get(path("users", name));
        } catch (Failure failure) {
            if (failure.exit() != Exit.NOT_FOUND) {
                throw failure;
            }
            return Map.of();
        }
    }

    @Command(name = "delete", description = "Delete a user, and close its connections.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin ClientOptions broker) {
        broker.connect(shell).send("DELETE", path("users", name), null);
    }

    @Command(
            name = "hash",
            description = "Print a password's hash, for passwordHash in the configuration file. It needs no broker.")
    void hash() throws IOException {
        Settings settings = Configuration.load(Map.of(), shell, null).settings();
        shell.out()
                .println(PasswordHash.of(readPassword(), settings.get(SecuritySettings.ITERATIONS))
                        .print());
        shell.flush();
    }

    private String readPassword() throws IOException {
        java.io.Console console = shell.terminal() ? System.console() : null;
        char[] typed = console == null ? null : console.readPassword("New password: ");
        String line = typed != null
                ? new String(typed)
                : new BufferedReader(new InputStreamReader(shell.in(), UTF_8)).readLine();
        return new Users.Password(line == null ? "" : line.replaceFirst("^\\uFEFF", ""), false).text();
    }

    static String path(String kind, String name) {
        return "/v1/" + kind + "/" + URLEncoder.encode(name, UTF_8).replace("+", "%20");
    }
}
