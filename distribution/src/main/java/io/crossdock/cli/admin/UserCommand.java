package io.crossdock.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.Users;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import io.crossdock.core.broker.config.SecuritySettings;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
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
public record UserCommand(Shell shell) {

    @Command(name = "list", description = "List the users and their roles.")
    void list(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.pages("/v1/users?", "users", Long.MAX_VALUE),
                "no user is stored; make one with 'crossdock user set NAME --role admin'",
                new Table("NAME", "ROLES", "CONNECTIONS", "NAMESPACE", "ELSEWHERE"),
                user -> List.of(
                        user.text("name"),
                        user.joined("roles"),
                        user.number("connections"),
                        user.text("namespace"),
                        elsewhere(user.child("namespaces"))));
    }

    private static String elsewhere(Doc namespaces) {
        return namespaces.fields().keySet().stream()
                .map(name -> name + ": " + namespaces.joined(name))
                .collect(Collectors.joining("; "));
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
            @Option(names = "--home", paramLabel = "NAMESPACE", description = "Its own namespace, where --role holds.")
                    @Nullable
                    String home,
            @Option(
                            names = "--role-in",
                            paramLabel = "NAMESPACE=ROLES",
                            description = "Its roles in another namespace, with commas. None takes it out of that one.")
                    @Nullable
                    Map<String, String> elsewhere,
            @Option(names = "--limit", paramLabel = "KEY=N", description = "Such as maxConnections=10.") @Nullable
                    Map<String, String> limits,
            @Option(names = "--keep-password", description = "Leave it with the password that it has, or with none.")
                    boolean keepPassword,
            @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        Map<String, Object> fields =
                new LinkedHashMap<>(dialog.find(path(name)).map(Doc::fields).orElse(Map.of()));
        if (roles != null) {
            fields.put("roles", roles.stream().filter(role -> !role.isEmpty()).toList());
        }
        if (home != null) {
            fields.put("namespace", home);
        }
        if (elsewhere != null) {
            Map<String, Object> others =
                    new LinkedHashMap<>(new Doc(fields).child("namespaces").fields());
            elsewhere.forEach((namespace, held) ->
                    others.compute(namespace, (same, old) -> held.isEmpty() ? null : List.of(held.split(",", -1))));
            fields.put("namespaces", others);
        }
        if (limits != null) {
            fields.putAll(limits);
        }
        if (!keepPassword) {
            fields.put("password", readPassword());
        }
        dialog.done(dialog.send("PUT", path(name), fields), "defined the user " + name);
    }

    @Command(name = "delete", description = "Delete a user, and close its connections.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        String fed = dialog.get(path(name)).joined("feeds");
        if (!fed.isEmpty()) {
            shell.err().println(Text.printable("These stop filling unless another user defines them: " + fed));
        }
        consent.ask(shell, "delete the user " + Text.quote(name));
        dialog.done(dialog.send("DELETE", path(name) + "?force=true", null), "deleted the user " + name);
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
        Console console = shell.terminal() ? System.console() : null;
        char[] typed = console == null ? null : console.readPassword("New password: ");
        String line = typed != null
                ? new String(typed)
                : new BufferedReader(new InputStreamReader(shell.in(), UTF_8)).readLine();
        return new Users.Password(line == null ? "" : line.replaceFirst("^\\uFEFF", ""), false).text();
    }

    private static String path(String name) {
        return "/v1/users/" + RestClient.encode(name);
    }
}
