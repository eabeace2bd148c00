package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Settings;
import io.crossdock.cli.admin.ClusterCommand;
import io.crossdock.cli.admin.ConnectionCommands;
import io.crossdock.cli.admin.DefinitionsCommand;
import io.crossdock.cli.admin.ExchangeCommand;
import io.crossdock.cli.admin.LogCommands;
import io.crossdock.cli.admin.LogExport;
import io.crossdock.cli.admin.NamespaceCommand;
import io.crossdock.cli.admin.ObjectStoreCommand;
import io.crossdock.cli.admin.QueueCommands;
import io.crossdock.cli.admin.ResourceCommands;
import io.crossdock.cli.admin.RoleCommand;
import io.crossdock.cli.admin.ShareCommand;
import io.crossdock.cli.admin.TopicCommands;
import io.crossdock.cli.admin.UserCommand;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.message.Explain;
import io.crossdock.cli.message.Pub;
import io.crossdock.cli.message.Request;
import io.crossdock.cli.message.Sub;
import io.crossdock.cli.message.Trace;
import io.crossdock.cli.migrate.MigrateCommand;
import io.crossdock.cli.server.BackupCommand;
import io.crossdock.cli.server.ConfigCommand;
import io.crossdock.cli.server.DataCommand;
import io.crossdock.cli.server.Demo;
import io.crossdock.cli.server.LocalCluster;
import io.crossdock.cli.server.RecoverCommand;
import io.crossdock.cli.server.Serve;
import io.crossdock.cli.server.StandbyCommand;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The {@code crossdock} command. */
@Command(
        name = "crossdock",
        description = "One broker for queues, topics and logs.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 100,
        versionProvider = Main.Version.class)
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        // Until it is set up, Logback writes every library's debug lines to standard output, where the data goes.
        Logging.configure(Settings.NONE);
        System.exit(run(Shell.system(), args));
    }

    static int run(Shell shell, String... args) {
        CommandLine line = new CommandLine(new Main());
        Map<String, Supplier<Object>> commands = commands(shell);
        // Reading every command's annotations would slow each start, so only help and completion read them all.
        if (args.length > 0 && commands.containsKey(args[0])) {
            commands.keySet().retainAll(Set.of(args[0]));
        }
        commands.values().forEach(command -> line.addSubcommand(command.get()));
        line.addSubcommand(new Completion(shell, line))
                // A body may start with @.
                .setExpandAtFiles(false)
                .setOut(new PrintWriter(shell.out(), true, UTF_8))
                .setErr(new PrintWriter(shell.err(), true, UTF_8))
                .setParameterExceptionHandler((mistake, given) -> explain(shell, mistake))
                .setExecutionExceptionHandler((thrown, command, parsed) -> {
                    Failure failure = Failure.of(thrown).orElseThrow(() -> thrown);
                    shell.note(String.valueOf(failure.getMessage()));
                    return failure.exit().code();
                });
        // The JVM has decoded the arguments by the locale, and put U+FFFD for what it could not.
        if (String.join("", args).indexOf(0xfffd) >= 0) {
            shell.note("an argument is not text in this locale; set LC_ALL=C.UTF-8, or send a body on standard input");
            return Exit.USAGE.code();
        }
        if (args.length == 0) {
            line.usage(line.getErr());
            return Exit.USAGE.code();
        }
        return line.execute(args);
    }

    private static Map<String, Supplier<Object>> commands(Shell shell) {
        Map<String, Supplier<Object>> all = new LinkedHashMap<>();
        all.put("serve", () -> new Serve(shell));
        all.put("demo", () -> new Demo(shell));
        all.put("pub", () -> new Pub(shell));
        all.put("sub", () -> new Sub(shell));
        all.put("request", () -> new Request(shell));
        all.put("explain", () -> new Explain(shell));
        all.put("trace", () -> new Trace(shell));
        all.put("queue", () -> new QueueCommands(shell));
        all.put("log", () -> new CommandLine(new LogCommands(shell)).addSubcommand(new LogExport(shell)));
        all.put("topic", () -> new TopicCommands(shell));
        all.put("exchange", () -> new ExchangeCommand(shell));
        all.put("connection", () -> new ConnectionCommands(shell));
        all.put(
                "bridge",
                () -> ResourceCommands.of(
                        shell, "bridge", "Manage bridges to other brokers.", "direction", "local", "remote", "url"));
        all.put("webhook", () -> ResourceCommands.of(shell, "webhook", "Manage webhooks.", "queue", "url"));
        all.put(
                "cluster",
                () -> new CommandLine(new ClusterCommand(shell))
                        .addSubcommand(new LocalCluster(shell, Main.class))
                        .addSubcommand(new RecoverCommand(shell)));
        all.put("namespace", () -> new NamespaceCommand(shell));
        all.put("share", () -> new ShareCommand(shell));
        all.put("user", () -> new UserCommand(shell));
        all.put("role", () -> new RoleCommand(shell));
        all.put("definitions", () -> new DefinitionsCommand(shell));
        all.put("migrate", () -> new MigrateCommand(shell));
        all.put("store", () -> new ObjectStoreCommand(shell));
        all.put("standby", () -> new StandbyCommand(shell));
        all.put("backup", () -> new BackupCommand(shell));
        all.put("config", () -> new ConfigCommand(shell));
        all.put("data", () -> new DataCommand(shell));
        return all;
    }

    private static int explain(Shell shell, ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        shell.note(String.valueOf(mistake.getMessage()));
        CommandLine.UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
        command.getErr().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return Exit.USAGE.code();
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Crossdock " + Serve.version()};
        }
    }
}
