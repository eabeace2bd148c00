package io.crossdock.cli.admin;

import io.crossdock.amqp.v091.admin.RabbitDefinitions;
import io.crossdock.api.Namespace;
import io.crossdock.api.Values;
import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import io.crossdock.rest.codec.Json;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Moves definitions between brokers. */
@Command(name = "definitions", description = "Export and import queues, logs, exchanges, users and the like.")
public record DefinitionsCommand(Shell shell) {
    private static final String PATH = "/v1/definitions";

    @Command(name = "export", description = "Print all definitions as JSON, without passwords and other secrets.")
    void export(@Mixin ClientOptions broker) {
        shell.printJson(broker.connect(shell).get(PATH));
        shell.flush();
    }

    @Command(
            name = "import",
            description = "Create or replace what a file defines: an export of Crossdock's, or of RabbitMQ's.")
    int load(
            @Parameters(paramLabel = "FILE") Path file,
            @Option(names = "--dry-run", description = "Print what would be imported, and change nothing.")
                    boolean dryRun,
            @Mixin ClientOptions broker) {
        Map<String, ?> document = Doc.read(file).fields();
        RestClient client = broker.connect(shell);
        if (RabbitDefinitions.looksLikeOne(document)) {
            String target = dryRun
                    ? Objects.requireNonNullElse(broker.namespace(shell), Namespace.DEFAULT)
                    : new Doc(client.get("/v1/self")).text("namespace");
            RabbitDefinitions converted = new RabbitDefinitions(document, target);
            converted.differences().forEach(note -> shell.note("differs: " + note));
            converted.omissions().forEach(note -> shell.note("not taken: " + note));
            String within = converted.document(target).containsKey("namespaces") ? Namespace.DEFAULT : target;
            document = converted.document(within);
            client = client.in(within);
        }
        if (dryRun) {
            shell.printJson(withoutPasswords(document));
            shell.flush();
            return Exit.OK.code();
        }
        Map<String, ?> result = client.post(PATH, Values.json(document));
        Json.object(result.get("defined"), "the answer")
                .forEach((section, count) -> shell.line(section + ": " + count));
        shell.flush();
        List<?> refused = Json.array(result.get("refused"), "the answer");
        refused.forEach(why -> shell.note("refused: " + why));
        return (refused.isEmpty() ? Exit.OK : Exit.FAILED).code();
    }

    private static Map<String, ?> withoutPasswords(Map<String, ?> document) {
        if (!(document.get("users") instanceof Map<?, ?> users)) {
            return document;
        }
        Map<Object, Object> shown = new LinkedHashMap<>(users);
        shown.replaceAll((name, user) -> {
            if (!(user instanceof Map<?, ?> fields)) {
                return user;
            }
            Map<Object, Object> hidden = new LinkedHashMap<>(fields);
            hidden.replace("password", "(hidden)");
            return hidden;
        });
        Map<String, Object> all = new LinkedHashMap<>(document);
        all.put("users", shown);
        return all;
    }
}
