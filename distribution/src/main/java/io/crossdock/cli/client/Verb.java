package io.crossdock.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Text;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that most subcommands share: how to reach the broker, and whether to print a table or JSON. */
public final class Verb {
    @Option(names = "--json", description = "Print JSON, one object on each line.")
    public boolean json;

    @Mixin
    ClientOptions options = new ClientOptions();

    /** Null if the command names none. */
    public @Nullable String namespace(Shell shell) {
        return options.namespace(shell);
    }

    public Dialog open(Shell shell) {
        return new Dialog(shell, options.connect(shell), json);
    }

    /** Asks for confirmation before a subcommand destroys something. */
    public static final class Consent {
        @Option(
                names = {"-y", "--yes"},
                description = "Do not ask first.")
        boolean given;

        public void ask(Shell shell, String question) throws IOException {
            if (given) {
                return;
            }
            if (!shell.terminal()) {
                throw Failure.usage("there is no terminal to ask on; add --yes to " + question);
            }
            shell.err().print(Text.printable("Really " + question + "? [y/N] "));
            shell.err().flush();
            String answer = new BufferedReader(new InputStreamReader(shell.in(), UTF_8)).readLine();
            if (answer == null || !answer.strip().matches("(?i)y|yes")) {
                throw new Failure(Exit.FAILED, "nothing was changed");
            }
        }
    }

    /** The fields of a queue's or a log's definition. */
    public static final class Definition {
        @Option(
                names = "--topic",
                paramLabel = "FILTER",
                description = "Subscribe it to this filter. Repeat it for more.")
        List<String> topics = new ArrayList<>();

        @Option(
                names = "--selector",
                paramLabel = "SELECTOR",
                description = "Take only the messages on those topics that match.")
        @Nullable
        String selector;

        @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting; docs/configuration.md lists them.")
        Map<String, String> settings = new LinkedHashMap<>();

        @Option(names = "--replace", description = "Replace its definition if it exists.")
        boolean replace;

        /** Without {@code --replace} it refuses to redefine, since that would drop whatever is not given again. */
        public void create(Dialog dialog, Address address) {
            if (selector != null && topics.isEmpty()) {
                throw Failure.usage("--selector needs a --topic");
            }
            String path = RestClient.path(address);
            if (!replace && dialog.find(path).isPresent()) {
                throw new Failure(Exit.FAILED, address + " exists; --replace defines it anew and keeps its messages");
            }
            Map<String, Object> fields = new LinkedHashMap<>(settings);
            String only = selector;
            List<?> subscriptions = topics.stream()
                    .map(topic -> topic.replaceFirst("^topic://", ""))
                    .map(filter -> only == null ? filter : Map.of("filter", filter, "selector", only))
                    .toList();
            fields.put("topics", subscriptions);
            dialog.done(dialog.send("PUT", path, fields), "defined " + address);
        }
    }
}
