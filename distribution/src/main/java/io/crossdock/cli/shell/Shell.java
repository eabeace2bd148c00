package io.crossdock.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A command's streams and environment. Data goes to {@code out}, and everything else to {@code err}.
 *
 * @param terminal whether {@code out} is a terminal
 * @param unread whether {@code out} is a pipe that holds bytes which its reader has not taken
 */
public record Shell(
        InputStream in,
        PrintStream out,
        PrintStream err,
        Map<String, String> environment,
        boolean terminal,
        BooleanSupplier unread) {
    private static final long READER_PATIENCE_NANOS = 1_000_000_000;

    public Shell(InputStream in, PrintStream out, PrintStream err, Map<String, String> environment, boolean terminal) {
        this(in, out, err, environment, terminal, () -> false);
    }

    /** Java 17 cannot tell whether standard output alone is a terminal, so the launcher passes that in a property. */
    public static Shell system() {
        String told = System.getProperty("crossdock.terminal");
        PrintStream out = new PrintStream(
                new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16), false, UTF_8);
        // Without that property, assume a terminal, since escaping is the safe choice.
        boolean terminal = !"false".equals(told);
        FileInputStream sameOut = new FileInputStream(FileDescriptor.out);
        return new Shell(System.in, out, System.err, System.getenv(), terminal, () -> !terminal && holdsBytes(sameOut));
    }

    /** Linux tells how much a pipe holds at either of its ends. */
    private static boolean holdsBytes(FileInputStream descriptor) {
        try {
            return descriptor.available() > 0;
        } catch (IOException noPipe) {
            return false;
        }
    }

    public Shell writingTo(OutputStream other) {
        return new Shell(in, new PrintStream(other, true, UTF_8), err, environment, terminal);
    }

    /** An environment variable, or null if it is unset or empty. */
    public @Nullable String variable(String name) {
        String value = environment.get(name);
        return value == null || value.isEmpty() ? null : value;
    }

    /** Prints a line of data, with control characters escaped. */
    public void line(String text) {
        out.println(Text.printable(text));
    }

    public void note(String line) {
        err.println("crossdock: " + Text.printable(line));
    }

    /** Control characters that JSON allows raw are escaped too, with JSON's own escapes. */
    public void printJson(Object value) {
        line(new String(Values.json(value), UTF_8));
    }

    /** A pipe gets a body's exact bytes. A terminal gets the label and one line, with control characters escaped. */
    public void printBody(Map<String, ?> message, String label, boolean newline) {
        if (message.get("unreadable") != null) {
            note("a message cannot be decoded: " + message.get("unreadable"));
            return;
        }
        Object encoded = message.get("bodyBase64");
        byte[] body = encoded == null
                ? Objects.toString(message.get("body"), "").getBytes(UTF_8)
                : Base64.getDecoder().decode(encoded.toString());
        if (terminal) {
            String text = new String(body, UTF_8);
            boolean binary = encoded != null && (text.indexOf(0) >= 0 || !Text.isUtf8(body));
            out.print(Text.printable(label + (binary ? "base64:" + encoded : text)));
        } else {
            out.writeBytes(body);
        }
        if (newline) {
            out.write('\n');
        }
    }

    /**
     * Writes bytes that must not be lost in a pipe, and returns whether the output still has a reader. A reader such as
     * {@code head} drains the pipe and exits, and only a later write reveals that. So the last byte is written only
     * once the rest has been read, or a second later.
     */
    public boolean handOver(byte[] bytes) {
        int last = Math.max(0, bytes.length - 1);
        return writeAndWait(bytes, 0, last) && writeAndWait(bytes, last, bytes.length);
    }

    private boolean writeAndWait(byte[] bytes, int from, int to) {
        out.write(bytes, from, to - from);
        boolean written = flush();
        long startNanos = System.nanoTime();
        for (long waited = 0;
                written && waited < READER_PATIENCE_NANOS && unread.getAsBoolean();
                waited = System.nanoTime() - startNanos) {
            LockSupport.parkNanos(1 + waited / 4);
        }
        return written;
    }

    /** Flushes, and fails the command if the output has no reader. */
    public void flushOrFail() {
        if (!flush()) {
            throw new Failure(Exit.FAILED, "cannot write the output");
        }
    }

    /** Flushes, and tells whether anything still reads the output. */
    public boolean flush() {
        return !out.checkError();
    }
}
