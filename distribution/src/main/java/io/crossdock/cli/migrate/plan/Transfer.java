package io.crossdock.cli.migrate.plan;

import io.crossdock.cli.client.Dialog;
import java.time.Duration;
import java.util.List;

/** Brings messages over, once the definitions are in place. */
@FunctionalInterface
public interface Transfer {
    /**
     * The counts of one queue or log, or of the retained messages, on both sides.
     *
     * @param problem empty if all has arrived
     */
    record Tally(String what, long thereBefore, long brought, long thereNow, long hereNow, String problem) {}

    /** It gives up on whatever makes no progress for as long as the patience. */
    List<Tally> run(Dialog here, Duration patience);
}
