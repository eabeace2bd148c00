package io.crossdock.cli.migrate.kafka;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.migrate.kafka.RunningKafka.Range;
import io.crossdock.cli.migrate.plan.Backlog;
import io.crossdock.cli.migrate.plan.Transfer;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Progress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Makes each log a mirror, and waits until it has what its topic had at the start. It counts offsets, which are the same on both sides. */
record MirrorTransfer(RunningKafka running, String namespace, Map<String, Integer> topics, boolean promote)
        implements Transfer {
    private static final long POLL_NANOS = 500_000_000;

    @Override
    public List<Tally> run(Dialog anywhere, Duration patience) {
        Dialog here = anywhere.in(namespace);
        try (RunningKafka there = running;
                Progress progress = new Progress(here.shell(), "mirrored")) {
            Map<String, List<Range>> before = there.ranges(topics);
            List<Copy> copies = topics.keySet().stream()
                    .map(topic -> new Copy(
                            here,
                            new Backlog(namespace, new Address.Log(topic), there.mirror(topic)),
                            requireNonNull(before.get(topic))))
                    .toList();
            copies.forEach(copy -> copy.attempt(copy::start));
            while (copies.stream().filter(copy -> copy.isUnderWay(patience)).count() > 0) {
                progress.reach(copies.stream().mapToLong(Copy::brought).sum());
                LockSupport.parkNanos(POLL_NANOS);
            }
            copies.stream().filter(copy -> promote).forEach(copy -> copy.attempt(copy::promote));
            Map<String, List<Range>> after = there.ranges(topics);
            return copies.stream()
                    .map(copy -> copy.tally(
                            requireNonNull(after.get(copy.backlog.local().name()))))
                    .toList();
        }
    }

    private static long size(List<Range> ranges) {
        return ranges.stream().mapToLong(range -> range.end() - range.start()).sum();
    }

    /** One topic and its log. */
    private static final class Copy {
        final Backlog backlog;
        private final Dialog here;
        private final List<Range> wanted;
        private List<Range> held = List.of();
        private long heldBefore;
        private long movedNanos = System.nanoTime();
        private boolean promoted;
        private String problem = "";

        Copy(Dialog here, Backlog backlog, List<Range> wanted) {
            this.here = here;
            this.backlog = backlog;
            this.wanted = wanted;
        }

        void attempt(Runnable step) {
            try {
                if (problem.isEmpty()) {
                    step.run();
                }
            } catch (Failure refused) {
                problem = String.valueOf(refused.getMessage());
            }
        }

        private String bridge() {
            return "/v1/bridges/" + backlog.bridgeName();
        }

        private void look() {
            Doc log = here.get(RestClient.path(backlog.local()));
            promoted = log.text("mirror").equals("promoted");
            List<Range> now = log.child("status").children("partitions").stream()
                    .map(part -> new Range(part.number("startOffset"), part.number("endOffset")))
                    .toList();
            movedNanos = now.equals(held) ? movedNanos : System.nanoTime();
            held = now;
        }

        void start() {
            look();
            heldBefore = size(held);
            if (!promoted) {
                here.send("PUT", bridge(), backlog.bridge(false));
            }
        }

        boolean isUnderWay(Duration patience) {
            attempt(() -> {
                if (!promoted && isBehind()) {
                    look();
                }
                if (!promoted && isBehind() && System.nanoTime() - movedNanos > patience.toNanos()) {
                    Doc status = here.get(bridge()).child("status");
                    problem = "its mirror is " + status.text("state") + ", and does not get on: "
                            + status.text("lastError");
                }
            });
            return problem.isEmpty() && !promoted && isBehind();
        }

        private boolean isBehind() {
            return IntStream.range(0, wanted.size())
                    .anyMatch(i -> size(wanted.subList(i, i + 1)) > 0
                            && (i >= held.size()
                                    || held.get(i).end() < wanted.get(i).end()));
        }

        void promote() {
            if (!promoted) {
                here.send("POST", RestClient.path(backlog.local()) + "/promote", null);
                look();
            }
        }

        long brought() {
            return Math.max(0, size(held) - heldBefore);
        }

        Tally tally(List<Range> thereNow) {
            String result = problem.isEmpty() && promoted && isBehind()
                    ? "it has been promoted, and Kafka has later records"
                    : problem;
            return new Tally(backlog.label(), size(wanted), brought(), size(thereNow), size(held), result);
        }
    }
}
