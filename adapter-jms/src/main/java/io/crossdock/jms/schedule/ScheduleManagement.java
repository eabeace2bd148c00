package io.crossdock.jms.schedule;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Content;
import io.crossdock.api.Futures;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Values;
import io.crossdock.jms.codec.Inbound;
import io.crossdock.jms.codec.StoredFormat;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Acts on the requests to {@code ActiveMQ.Scheduler.Management}: for the asker's schedules, and the delayed messages that it may browse. */
public record ScheduleManagement(AdapterHost namespace, Session broker, StoredFormat format) {
    public static final String NAME = "ActiveMQ.Scheduler.Management";
    private static final String DELAYED = Inbound.DELAY + " IS NOT NULL";
    private static final int PAGE = 100;

    private record Job(String id, long atMillis, Content content, Supplier<Future<?>> removal) {}

    /** Hands over the replies as it finds them, and waits for each. */
    public Future<?> act(Map<String, @Nullable Object> request, Function<Content, Future<?>> reply) {
        long fromMillis = Inbound.number(request, "ACTION_START_TIME");
        long untilMillis =
                request.get("ACTION_END_TIME") == null ? Long.MAX_VALUE : Inbound.number(request, "ACTION_END_TIME");
        String action = Values.text(request.get("AMQ_SCHEDULER_ACTION"));
        String id = Values.text(request.get(Schedule.JOB_ID));
        Predicate<Job> inTime = job -> job.atMillis() >= fromMillis && job.atMillis() <= untilMillis;
        return switch (action) {
            case "BROWSE" -> each(inTime, job -> reply.apply(Schedule.withJobId(job.content(), job.id(), true)));
            case "REMOVEALL" -> each(inTime, job -> job.removal().get());
            case "REMOVE" ->
                each(job -> job.id().equals(id), job -> job.removal().get());
            default -> throw Refusal.invalid("AMQ_SCHEDULER_ACTION must be BROWSE, REMOVE or REMOVEALL");
        };
    }

    private Future<?> each(Predicate<Job> which, Function<Job, Future<?>> action) {
        Function<Stream<Job>, Future<Void>> act = jobs -> Futures.forEach(jobs.filter(which), action);
        Future<?> done = broker.state()
                .read(Schedule.GROUP)
                .compose(stored -> act.apply(stored.entrySet().stream().flatMap(entry -> {
                    Schedule schedule = Schedule.read(entry.getValue());
                    return broker.owns(schedule.principal())
                            ? Stream.of(new Job(
                                    entry.getKey(),
                                    schedule.nextMillis(),
                                    format.decode(schedule.original()),
                                    () -> Scheduler.remove(namespace, entry.getKey())))
                            : Stream.empty();
                })));
        List<Future<?>> queues = new ArrayList<>();
        return done.compose(schedules -> Futures.inTurn(broker.queues().list().iterator(), queue -> {
                    Future<?> visited = broker.queues()
                            .describe(queue.name())
                            .otherwiseEmpty()
                            .compose(status -> status == null || status.delayed() == 0
                                    ? Futures.done()
                                    : delayed(queue.name(), -1, act));
                    queues.add(visited);
                    return visited;
                }))
                .compose(visited -> Future.all(queues));
    }

    private Future<Void> delayed(String queue, long afterId, Function<Stream<Job>, Future<Void>> act) {
        Queues queues = broker.queues();
        return Futures.unless(
                        Reason.FORBIDDEN,
                        queues.browse(queue, afterId, PAGE, DELAYED),
                        () -> Future.succeededFuture(List.of()))
                .compose(page -> page.isEmpty()
                        ? Futures.done()
                        : act.apply(page.stream()
                                        .filter(found -> found.message().deliverAtMillis()
                                                > broker.loop().nowMillis())
                                        .map(found -> job(queue, found)))
                                .compose(acted ->
                                        delayed(queue, page.get(page.size() - 1).id(), act)));
    }

    private Job job(String queue, QueuedMessage found) {
        Content content = found.message().content();
        return new Job(
                Values.text(content.messageId()),
                found.message().deliverAtMillis(),
                content,
                () -> broker.queues().remove(queue, Set.of(found.fullId())));
    }
}
