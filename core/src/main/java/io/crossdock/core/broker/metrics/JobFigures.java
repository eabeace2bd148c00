package io.crossdock.core.broker.metrics;

import io.crossdock.api.admin.Resources;
import io.crossdock.core.broker.bridge.Jobs;
import java.util.List;
import java.util.Map;

/** The state, counts and backlog of one kind of job, such as bridges. */
record JobFigures(String kind, List<Resources.Resource> jobs) {
    static final List<String> KINDS = List.of("bridges", "webhooks");

    private static final List<String> STATES = List.of("starting", "running", "blocked", "retrying", "halted", "idle");

    /** An alert sees an increase only if the series was there before, so these start at zero. */
    private static final List<String> ALERTED = List.of(
            "messages",
            "errors",
            "deadLettered",
            "leftAtSource",
            "unmatched",
            "gaps",
            "sessionsLost",
            "repliesDropped");

    /** The map holds each queue's backlog, which for a shared group is its whole lag. */
    void addTo(Scrape scrape, Map<String, Long> backlogs) {
        for (Resources.Resource job : jobs) {
            Map<String, Object> status = job.status();
            Scrape out = scrape.with("kind", kind).with("name", job.name());
            for (String state : STATES) {
                int value = state.equals(status.get("state")) ? 1 : 0;
                out.with("state", state).gauge("job.state", "Whether a bridge or a webhook is in this state.", value);
            }
            ALERTED.forEach(event -> count(out, event, 0));
            status.forEach((event, value) -> {
                if (value instanceof Long count && !event.equals("node") && !event.equals(Jobs.LAG)) {
                    count(out, event, count);
                }
            });
            Object behind = status.containsKey("source")
                    ? backlogs.get(String.valueOf(status.get("source")))
                    : status.get(Jobs.LAG);
            if (behind instanceof Long backlog) {
                out.gauge("job.backlog", "Messages that a bridge or a webhook has yet to send.", backlog);
            }
        }
    }

    private static void count(Scrape out, String event, long count) {
        out.with("event", event).counter("job.events", "The figures of a bridge or a webhook.", count);
    }
}
