package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Map;

/** What a command printed, and how it ended. */
record Run(int exit, byte[] outBytes, String err) {
    static Run of(Map<String, String> environment, byte[] in, boolean terminal, String... args) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Shell shell = new Shell(
                new ByteArrayInputStream(in),
                new PrintStream(out, false, UTF_8),
                new PrintStream(err, true, UTF_8),
                environment,
                terminal);
        return new Run(Main.run(shell, args), out.toByteArray(), err.toString(UTF_8));
    }

    String out() {
        return new String(outBytes, UTF_8);
    }

    Run ok() {
        assertThat(exit).as(err).isZero();
        return this;
    }

    void fails(Exit expected, String part) {
        assertThat(exit).as(err).isEqualTo(expected.code());
        assertThat(err).startsWith("crossdock: ").contains(part).doesNotContain("Exception");
    }
}
