package io.crossdock.core.engine.transaction.participant;

import java.util.OptionalInt;

/**
 * A transaction's id is {@code RUN.NUMBER@SHARD}: the run of the broker that began it, and the shard that decides it. The
 * id of a branch, which waits for a decision from outside, names no shard.
 */
public final class TransactionIds {
    private TransactionIds() {}

    public static String ofBranch(String runId, long number) {
        return runId + "." + number;
    }

    public static String of(String runId, long number, int decider) {
        return ofBranch(runId, number) + "@" + decider;
    }

    public static String runOf(String id) {
        return id.substring(0, id.lastIndexOf('.'));
    }

    public static OptionalInt deciderOf(String id) {
        int at = id.lastIndexOf('@');
        return at < 0 ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(id.substring(at + 1)));
    }
}
