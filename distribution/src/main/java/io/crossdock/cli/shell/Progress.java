package io.crossdock.cli.shell;

import java.util.Locale;

/** A count on standard error that is rewritten in place. It appears only on a terminal, and only once work has taken a second. */
public final class Progress implements AutoCloseable {
    private static final long FIRST_NANOS = 1_000_000_000;
    private static final long STEP_NANOS = 200_000_000;

    private final Shell shell;
    private final String verb;
    private final boolean visible = Boolean.getBoolean("crossdock.errorTerminal");
    private long dueNanos = System.nanoTime() + FIRST_NANOS;
    private int shownChars;

    public Progress(Shell shell, String verb) {
        this.shell = shell;
        this.verb = verb;
    }

    public void reach(long count) {
        if (visible && System.nanoTime() - dueNanos >= 0) {
            String line = String.format(Locale.ROOT, "%s %,d", verb, count);
            shell.err().print("\r" + line);
            shell.err().flush();
            shownChars = line.length();
            dueNanos = System.nanoTime() + STEP_NANOS;
        }
    }

    @Override
    public void close() {
        if (shownChars > 0) {
            shell.err().print("\r" + " ".repeat(shownChars) + "\r");
            shownChars = 0;
        }
    }
}
