package io.crossdock.cli;

import io.crossdock.cli.shell.Shell;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Prints a completion script, made from the commands themselves. */
@Command(
        name = "completion",
        description = "Print a completion script for bash or zsh.",
        footer = {"", "  source <(crossdock completion)"})
record Completion(Shell shell, CommandLine root) implements Runnable {
    @Override
    public void run() {
        shell.out().print(AutoComplete.bash("crossdock", root));
        shell.flush();
    }
}
