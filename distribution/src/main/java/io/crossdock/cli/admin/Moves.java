package io.crossdock.cli.admin;

import io.crossdock.api.Text;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.shell.Shell;
import java.util.function.Predicate;

/** Follows the moves between shards, which the broker makes by itself. */
record Moves(Shell shell, Dialog dialog) {
    static final String PATH = "/v1/cluster/shards";

    private static final long POLL_MILLIS = 250;
    private static final int POLLS_BETWEEN_NOTES = 4;

    /** Tells how far they are, about once a second, until the test passes. Returns that last state. */
    Doc await(Predicate<Doc> finished) throws InterruptedException {
        String told = "";
        for (int poll = 0; ; poll++, Thread.sleep(POLL_MILLIS)) {
            Doc progress = ClusterCommand.getPatiently(dialog, PATH);
            if (finished.test(progress)) {
                return progress;
            }
            String now = describe(progress);
            if (poll % POLLS_BETWEEN_NOTES == 0 && !now.equals(told)) {
                shell.note(now);
                told = now;
            }
        }
    }

    static String describe(Doc progress) {
        long copiedBytes = progress.number("copiedBytes");
        String problem = progress.text("problem");
        return "left to move: " + progress.number("slotsLeft") + " slots, " + progress.number("queuesLeft") + " queues"
                + (copiedBytes < 1 << 20 ? "" : "; " + (copiedBytes >> 20) + " MiB of this move are copied")
                + (problem.isEmpty() ? "" : "; the last move will be tried again, since " + Text.printable(problem));
    }
}
