package io.crossdock.cli;

import static java.util.Objects.requireNonNull;

import io.crossdock.cli.shell.Shell;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Spec;

/** Prints a completion script, made from the commands themselves. */
@Command(
        name = "completion",
        description = "Print a completion script for bash or zsh.",
        footer = {"", "  source <(crossdock completion)"})
final class Completion implements Runnable {
    private final Shell shell;

    @Spec
    CommandLine.Model.@Nullable CommandSpec spec;

    Completion(Shell shell) {
        this.shell = shell;
    }

    @Override
    public void run() {
        shell.out()
                .print(AutoComplete.bash(
                        "crossdock", requireNonNull(spec).root().commandLine()));
        shell.flush();
    }
}
