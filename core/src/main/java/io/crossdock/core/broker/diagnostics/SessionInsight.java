package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Disconnect;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Flow;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.QueueReport;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.api.admin.Unmatched;
import io.crossdock.core.broker.consume.RetainedReplay;
import io.crossdock.core.broker.publish.UnmatchedAddresses;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.Inspection;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.trace.Flows;
import io.crossdock.core.engine.trace.TraceScope;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a session's role, asks every node or shard, and puts the answers together. */
public record SessionInsight(
        Catalog catalog,
        Permissions permissions,
        Shards shards,
        Watch watch,
        RetainedReplay retained,
        NodeQuery.Broadcast broadcast,
        Function<Message, DryRun> dryRuns,
        ClientSession session)
        implements Insight {
    private static final int DEEPEST = 10;

    @Override
    public Future<Explanation> explain(Message message, String user) {
        return monitored(() -> {
            boolean own = user.equals(session.user());
            if (!own && permissions.account(user) == null) {
                throw Refusal.notFound("there is no user " + Text.quote(user));
            }
            ClientSession sender = session.openAs(own ? session.principal() : user, session.client());
            return Calls.attempt(() -> dryRuns.apply(message).run(sender)).eventually(sender::close);
        });
    }

    @Override
    public Future<Trace> trace(String filter, @Nullable String selector) {
        return Calls.attempt(() -> {
            session.rights().checkAdmin();
            session.limits().selector(selector);
            Optional.ofNullable(new TraceScope(filter, selector).topics()).ifPresent(session.limits()::filter);
            RunningTrace trace = session.keep(new RunningTrace(this, session.newId()));
            Future<?> started = ask(new NodeQuery.StartTrace(trace.id(), filter, selector));
            return session.audited("trace-started", filter, started.map(trace));
        });
    }

    private record RunningTrace(SessionInsight insight, long id) implements Trace, ClientSession.Resource {
        @Override
        public Future<TraceEvent.Batch> drain() {
            return insight.ask(new NodeQuery.DrainTrace(id))
                    .map(batches -> new TraceEvent.Batch(
                            batches.stream()
                                    .flatMap(batch -> batch.events().stream())
                                    .sorted(Comparator.comparingLong(TraceEvent::atMicros))
                                    .toList(),
                            batches.stream().mapToLong(TraceEvent.Batch::missed).sum()));
        }

        @Override
        public Future<Void> release() {
            return insight.ask(new NodeQuery.StopTrace(id)).<Void>mapEmpty().otherwiseEmpty();
        }
    }

    @Override
    public Future<QueueReport> report(String name) {
        return monitored(() -> {
            QueueDefinition queue = catalog.requireQueue(name);
            return shards.get(queue.shard())
                    .ask(session.loop(), new QueueCommand.Inspect(queue.id()))
                    .compose(this::report);
        });
    }

    private Future<QueueReport> report(Inspection found) {
        return ask(new NodeQuery.Consumers(Set.copyOf(found.consumers().keySet())))
                .map(nodes -> {
                    Map<Long, Party> clients = new HashMap<>();
                    nodes.forEach(clients::putAll);
                    List<QueueReport.Reader> readers = new ArrayList<>();
                    found.consumers().forEach((id, reader) -> readers.add(reader.of(clients.get(id))));
                    return new QueueReport(Findings.of(found, readers), readers, found.omittedConsumers());
                });
    }

    @Override
    public Future<Overview> overview() {
        return monitored(() -> {
            Future<Collection<List<Overview.Protocol>>> nodes = ask(new NodeQuery.Totals());
            Future<List<List<Overview.Depth>>> byShard =
                    Calls.map(shards.all(), shard -> shard.ask(session.loop(), new StoreCommand.Depths(DEEPEST)));
            return Future.all(nodes, byShard).map(both -> {
                Map<String, Overview.Protocol> protocols = new TreeMap<>();
                nodes.result()
                        .forEach(parts ->
                                parts.forEach(part -> protocols.merge(part.name(), part, Overview.Protocol::plus)));
                protocols.values().removeIf(each -> each.connections() + each.received() + each.delivered() == 0);
                List<Overview.Depth> depths =
                        byShard.result().stream().flatMap(List::stream).toList();
                return new Overview(
                        session.loop().nowMillis(),
                        nodes.result().size(),
                        List.copyOf(protocols.values()),
                        depths.stream().reduce(Overview.Depth.NONE, Overview.Depth::plus),
                        catalog.queues().size(),
                        catalog.logs().size(),
                        depths.stream()
                                .filter(each -> !each.name().isEmpty())
                                .sorted(Overview.Depth.DEEPEST_FIRST)
                                .limit(DEEPEST)
                                .toList());
            });
        });
    }

    @Override
    public Future<List<Flow>> flows() {
        return monitored(() -> ask(new NodeQuery.RecentFlows()).map(Flows::merge));
    }

    @Override
    public Future<List<Unmatched>> unmatched() {
        return monitored(() -> ask(new NodeQuery.RecentUnmatched()).map(UnmatchedAddresses::merge));
    }

    @Override
    public Future<ConnectionStatus.Page> connections(String match, ConnectionStatus.Order order, int limit) {
        return monitored(() -> ask(new NodeQuery.Connections(match, limit, order))
                .map(pages -> OpenConnections.merge(pages, order, limit)));
    }

    @Override
    public Future<List<Disconnect>> disconnects() {
        return monitored(() -> ask(new NodeQuery.RecentDisconnects())
                .map(nodes -> nodes.stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparingLong(Disconnect::atMillis).reversed())
                        .toList()));
    }

    @Override
    public Future<Void> disconnect(String connection) {
        return Calls.attempt(() -> {
            session.rights().checkAdmin();
            String operator = permissions.loginsRequired() ? " " + Text.quote(session.user()) : "";
            var answers = ask(new NodeQuery.Close(connection, "it was closed by the operator" + operator));
            Future<Void> closed = answers.map(found -> {
                if (!found.contains(true)) {
                    throw Refusal.notFound("there is no connection " + Text.quote(connection) + "; it may have closed");
                }
                return null;
            });
            return session.audited("connection-closed", connection, closed);
        });
    }

    @Override
    public Future<List<Message>> retained(TopicFilter filter, String afterTopic, int limit) {
        return Calls.attempt(() -> {
            session.subscriptionChecks().subscription(Subscription.of(filter));
            return retained.first(session, filter, afterTopic, limit);
        });
    }

    @Override
    public void traceDropped(Message message, String why) {
        if (watch.isOn()) {
            watch.tell(TraceEvent.Step.DROPPED, message, null, session.party(), why);
        }
    }

    private <T> Future<T> monitored(Supplier<Future<T>> question) {
        return Calls.attempt(() -> {
            session.rights().checkMonitor();
            return question.get();
        });
    }

    private <T> Future<Collection<T>> ask(NodeQuery<T> query) {
        return broadcast.askEveryNode(session.loop(), query).map(Map::values);
    }
}
