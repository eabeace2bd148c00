package io.crossdock.cli.migrate.plan;

import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.shell.Progress;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Brings backlogs over by bridges, a few at a time. A bridge settles a message at the source only once it is stored here.
 * When its work is done a queue's bridge is deleted. A log's is paused, so that a later run goes on from its position.
 *
 * @param counter how many messages the source has of each; one that it leaves out has none
 * @param lag how old those counts may be
 */
public record BridgeTransfer(List<Backlog> backlogs, Supplier<Map<Backlog, Long>> counter, Duration lag)
        implements Transfer {
    private static final int MAX_BRIDGES = 32;
    private static final long POLL_NANOS = 500_000_000;

    @Override
    public List<Tally> run(Dialog here, Duration patience) {
        Set<Backlog> leftRunning = leftRunning(here);
        Map<Backlog, Crossing> crossings = new LinkedHashMap<>();
        // Whatever the source holds now has shown in its counts after this.
        for (long startNanos = System.nanoTime(); System.nanoTime() - startNanos < lag.toNanos(); ) {
            LockSupport.parkNanos(POLL_NANOS);
        }
        try (Progress progress = new Progress(here.shell(), "brought")) {
            while (true) {

                Map<Backlog, Long> counts = counter.get();
                crossings.forEach((backlog, crossing) -> crossing.check(counts.getOrDefault(backlog, 0L), patience));
                long running = crossings.values().stream()
                        .filter(crossing -> !crossing.ended)
                        .count();
                List<Backlog> next = backlogs.stream()
                        .filter(backlog -> !crossings.containsKey(backlog)
                                && (counts.getOrDefault(backlog, 0L) > 0 || leftRunning.contains(backlog)))
                        .limit(MAX_BRIDGES - running)
                        .toList();
                next.forEach(backlog -> crossings.put(
                        backlog,
                        new Crossing(here.in(backlog.namespace()), backlog, counts.getOrDefault(backlog, 0L), lag)));
                progress.reach(crossings.values().stream()
                        .mapToLong(crossing -> crossing.brought)
                        .sum());
                if (running == 0 && next.isEmpty()) {
                    return crossings.values().stream().map(Crossing::tally).toList();
                }
                LockSupport.parkNanos(POLL_NANOS);
            }
        }
    }

    /** The backlogs whose bridges an interrupted run has left. */
    private Set<Backlog> leftRunning(Dialog here) {
        Map<String, Set<String>> names = new HashMap<>();
        return backlogs.stream()
                .filter(backlog -> names.computeIfAbsent(
                                backlog.namespace(),
                                namespace -> here.in(namespace).get("/v1/bridges").children("bridges").stream()
                                        .filter(bridge -> !bridge.text("paused").equals("true"))
                                        .map(bridge -> bridge.text("name"))
                                        .collect(Collectors.toSet()))
                        .contains(backlog.bridgeName()))
                .collect(Collectors.toSet());
    }

    /** One bridge, from its definition until it has done or has stalled. */
    private static final class Crossing {
        private final Dialog here;
        private final Backlog backlog;
        private final Duration lag;
        private final String path;
        private final Doc before;
        private final long thereBefore;
        private long thereNow;
        private long brought;
        private long movedNanos = System.nanoTime();
        private String problem = "";
        private String overflow = "";
        private boolean ended;

        Crossing(Dialog here, Backlog backlog, long count, Duration lag) {
            this.here = here;
            this.backlog = backlog;
            this.lag = lag;
            thereBefore = count;
            path = "/v1/bridges/" + backlog.bridgeName();
            before = local();
            Doc settings = here.get(RestClient.path(backlog.local()));
            if (!backlog.isCopy() && mayDrop(settings)) {
                // What the queue dropped would be gone from the source too, so for now it refuses instead.
                overflow = settings.text("overflow");
                setOverflow("refuse");
                ended = mayDrop(here.get(RestClient.path(backlog.local())));
            }
            if (ended) {
                thereNow = count;
                problem = "a policy's limit could drop some, so none was moved; lift it and run this again";
                setOverflow(overflow);
            } else {
                here.send("PUT", path, backlog.bridge(false));
            }
        }

        private boolean mayDrop(Doc queue) {
            long maxMessages = queue.number("maxMessages");
            return !queue.text("overflow").equals("refuse")
                    && (!queue.text("maxBytes").matches("0\\D*")
                            || (maxMessages > 0 && held(before) + thereBefore > maxMessages));
        }

        private void setOverflow(String value) {
            if (!value.isEmpty()) {
                here.send("POST", RestClient.path(backlog.local()) + "/settings", Map.of("overflow", value));
            }
        }

        private Doc local() {
            return here.get(RestClient.path(backlog.local())).child("status");
        }

        /** For a log, the records that it has ever been given, so that retention here does not look like a loss. */
        private long held(Doc status) {
            return backlog.isCopy()
                    ? status.children("partitions").stream()
                            .mapToLong(part -> part.number("endOffset"))
                            .sum()
                    : status.number("messages");
        }

        void check(long count, Duration patience) {
            if (ended) {
                return;
            }
            Doc status = here.get(path).child("status");
            movedNanos = status.number("messages") == brought ? movedNanos : System.nanoTime();
            brought = status.number("messages");
            thereNow = count;
            long missing = backlog.isCopy() ? count - held(local()) : count;
            long quietNanos = System.nanoTime() - movedNanos;
            boolean running = status.text("state").equals("running");
            if (running && missing <= 0 && quietNanos >= lag.toNanos()) {
                end(
                        status.number("deadLettered") > 0
                                ? status.number("deadLettered") + " are in dead-letters: " + status.text("lastError")
                                : "");
            } else if (quietNanos > lag.plus(patience).toNanos()
                    || status.text("state").equals("halted")) {
                end(
                        status.has("lastError")
                                ? status.text("lastError")
                                : missing + " do not come; another consumer may hold them");
            }
        }

        private void end(String why) {
            ended = true;
            problem = why;
            here.send(backlog.isCopy() ? "PUT" : "DELETE", path, backlog.isCopy() ? backlog.bridge(true) : null);
            setOverflow(overflow);
        }

        Tally tally() {
            Doc after = local();
            long dropped = after.number("dropped") - before.number("dropped");
            String result = problem.isEmpty() && dropped > 0 ? "the queue's own limit has dropped " + dropped : problem;
            return new Tally(backlog.label(), thereBefore, brought, thereNow, held(after), result);
        }
    }
}
