package io.crossdock.api.admin;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Settings;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the queues of sessions and durable subscriptions hold. There may be millions, so most are only summed.
 *
 * @param queues how many there are
 * @param named those that have metrics of their own
 * @param others the sum of the rest, with the age of the oldest message among those that are in use
 * @param largestBytes the size of the largest of the rest that is in use
 */
public record ResidentFigures(long queues, List<QueueStatus> named, QueueStatus others, long largestBytes) {
    public static ResidentFigures ofIdle(long queues, long messages, long sizeBytes) {
        return new ResidentFigures(
                queues,
                List.of(),
                new QueueStatus(QueueSpec.named(""), Settings.NONE, messages, 0, 0, sizeBytes, 0, 0, 0, 0, 0),
                0);
    }

    /** Adds to the sum a queue that is counted already. */
    public ResidentFigures plus(QueueStatus queue) {
        return plus(new ResidentFigures(0, List.of(), queue, queue.sizeBytes()));
    }

    public ResidentFigures plus(ResidentFigures more) {
        QueueStatus added = more.others;
        QueueStatus sum = new QueueStatus(
                others.spec(),
                others.effective(),
                others.ready() + added.ready(),
                others.inFlight() + added.inFlight(),
                others.delayed() + added.delayed(),
                others.sizeBytes() + added.sizeBytes(),
                Math.max(others.oldestAgeMillis(), added.oldestAgeMillis()),
                others.consumers() + added.consumers(),
                others.expired() + added.expired(),
                others.dropped() + added.dropped(),
                others.deadLettered() + added.deadLettered());
        List<QueueStatus> all = more.named.isEmpty()
                ? named
                : Stream.concat(named.stream(), more.named.stream()).toList();
        return new ResidentFigures(queues + more.queues, all, sum, Math.max(largestBytes, more.largestBytes));
    }
}
