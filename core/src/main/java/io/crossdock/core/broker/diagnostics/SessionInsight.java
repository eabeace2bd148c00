package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Address;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Disconnect;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Flow;
import io.crossdock.api.admin.History;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.QueueReport;
import io.crossdock.api.admin.ResidentFigures;
import io.crossdock.api.admin.TopicEntry;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.api.admin.Unmatched;
import io.crossdock.core.broker.consume.ResidentQueues;
import io.crossdock.core.broker.consume.RetainedReplay;
import io.crossdock.core.broker.publish.UnmatchedAddresses;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.Inspection;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.trace.Flows;
import io.crossdock.core.engine.trace.TraceScope;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a session's role, asks every node or shard, and puts the answers together. */
public record SessionInsight(
        Inspected own, LongFunction<@Nullable Inspected> namespaces, RetainedReplay retained, ClientSession session)
        implements Insight {
    private static final int DEEPEST = 10;

    @Override
    public Future<Explanation> explain(Message message, String user) {
        return monitored(() -> {
            boolean self = user.equals(session.user());
            if (!self
                    && (own.permissions().account(user) == null
                            || !own.permissions().of(user, "").isKnown())) {
                throw Refusal.notFound("there is no user " + Text.quote(user));
            }
            ClientSession sender = session.openAs(self ? session.actor() : user, session.client());
            return Calls.attempt(() ->
                            new DryRun(own, id -> other(id, Rights::isMonitor), session.loop(), message).run(sender))
                    .eventually(sender::close);
        });
    }

    @Override
    public Future<Trace> trace(String filter, @Nullable String selector) {
        return Calls.attempt(() -> {
            session.rights().checkAdmin();
            session.limits().selector(selector);
            Optional.ofNullable(new TraceScope(filter, selector).topics()).ifPresent(session.limits()::filter);
            Map<Inspected, List<String>> scopes = new LinkedHashMap<>();
            followShares(own, filter, new HashSet<>(), scopes);
            RunningTrace trace = session.keep(new RunningTrace(session.loop(), new ArrayList<>()));
            List<Future<?>> started = new ArrayList<>();
            scopes.forEach((namespace, filters) -> filters.forEach(each -> {
                long id = session.newId();
                trace.taps().add(Map.entry(namespace.nodes(), id));
                started.add(
                        namespace.nodes().askEveryNode(session.loop(), new NodeQuery.StartTrace(id, each, selector)));
            }));
            return session.audited("trace-started", filter, Future.all(started).map(trace));
        });
    }

    /** Adds what a trace must follow in each namespace that its messages reach, as far as the user administers those. */
    private void followShares(Inspected at, String filter, Set<Long> passed, Map<Inspected, List<String>> scopes) {
        scopes.computeIfAbsent(at, unused -> new ArrayList<>()).add(filter);
        passed.add(at.catalog().id());
        TopicFilter topics = filter.equals("#") ? TopicFilter.parse(filter) : new TraceScope(filter, null).topics();
        Map<Inspected, Set<String>> onward = new LinkedHashMap<>();
        for (Share share : at.catalog().shares().outgoing()) {
            TopicFilter there = share.topics == null || topics == null ? null : share.topics.map(topics);
            Inspected next =
                    there == null || passed.contains(share.to.id()) ? null : other(share.to.id(), Rights::isAdmin);
            if (next != null && there != null) {
                onward.computeIfAbsent(next, unused -> new TreeSet<>()).add("topic://" + TypedNames.spell(there));
            }
        }
        for (Share share : at.catalog().shares().incoming()) {
            boolean traced = share.topics == null && (filter.equals("#") || filter.equals(share.spec.as()));
            Inspected next =
                    !traced || passed.contains(share.from.id()) ? null : other(share.from.id(), Rights::isAdmin);
            if (next != null) {
                onward.computeIfAbsent(next, unused -> new TreeSet<>()).add(share.spec.address());
            }
        }
        onward.keySet().forEach(next -> passed.add(next.catalog().id()));
        onward.forEach((next, filters) -> filters.forEach(each -> followShares(next, each, passed, scopes)));
    }

    private @Nullable Inspected other(long id, Predicate<Rights> role) {
        Inspected other = namespaces.apply(id);
        return other != null && role.test(other.permissions().of(session.actor(), "")) ? other : null;
    }

    /** Each tap is the id under which one namespace collects events on every node. */
    private record RunningTrace(Loop loop, List<Map.Entry<NodeQuery.Broadcast, Long>> taps)
            implements Trace, ClientSession.Resource {
        @Override
        public Future<TraceEvent.Batch> drain() {
            return askEach(NodeQuery.DrainTrace::new)
                    .map(batches -> new TraceEvent.Batch(
                            batches.stream()
                                    .flatMap(batch -> batch.events().stream())
                                    .sorted(Comparator.comparingLong(TraceEvent::atMicros))
                                    .toList(),
                            batches.stream().mapToLong(TraceEvent.Batch::missed).sum()));
        }

        @Override
        public Future<Void> release() {
            return askEach(NodeQuery.StopTrace::new).<Void>mapEmpty().otherwiseEmpty();
        }

        private <T> Future<List<T>> askEach(LongFunction<NodeQuery<T>> query) {
            return Calls.map(taps, tap -> tap.getKey().askEveryNode(loop, query.apply(tap.getValue())))
                    .map(answers -> answers.stream()
                            .flatMap(byNode -> byNode.values().stream())
                            .toList());
        }
    }

    @Override
    public Future<QueueReport> report(String name) {
        return monitored(() -> residents().require(name, false)).compose(queue -> {
            Share loan = own.catalog().loan(new Address.Queue(name));
            if (loan != null) {
                String why = "It is lent by the share " + Text.quote(loan.spec.name())
                        + "; its own namespace sees who reads it.";
                return Future.succeededFuture(new QueueReport(List.of(why), List.of(), 0));
            }
            return own.shards()
                    .get(queue.shard())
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
            Future<List<List<Overview.Depth>>> byShard = Calls.map(
                    own.shards().all(),
                    shard -> shard.ask(
                            session.loop(),
                            new StoreCommand.Depths(DEEPEST, own.catalog().id())));
            Future<Long> resident = residents().count();
            return Future.all(nodes, byShard, resident).map(all -> {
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
                        own.catalog().queues().size() + resident.result().intValue(),
                        own.catalog().logs().size(),
                        depths.stream()
                                .filter(each -> !each.name().isEmpty())
                                .sorted(Overview.Depth.DEEPEST_FIRST)
                                .limit(DEEPEST)
                                .toList());
            });
        });
    }

    @Override
    public Future<ResidentFigures> residentFigures() {
        return monitored(() -> residents().figures());
    }

    @Override
    public Future<History> history(@Nullable String queue, long spanMillis) {
        NodeQuery.Past asked = Timeline.question(
                Objects.requireNonNullElse(queue, ""),
                spanMillis,
                session.loop().nowMillis());
        Supplier<Future<History>> answer = () -> ask(asked).map(nodes -> Timeline.merge(asked, nodes));
        return queue == null
                ? monitored(answer)
                : session.queues().describe(queue).compose(seen -> {
                    if (queue.startsWith(QueueSpec.RESERVED_PREFIX)
                            || own.catalog().loan(new Address.Queue(queue)) != null) {
                        throw Refusal.notFound(
                                "no past is kept for a queue whose name starts with $, or that is borrowed");
                    }
                    return answer.get();
                });
    }

    @Override
    public Future<List<TopicEntry>> topics(String branch, String part, String after, int limit) {
        return branch.isEmpty() || branch.endsWith("/")
                ? new TopicListing(own, session, branch, part, limit).after(after)
                : Future.failedFuture(Refusal.invalid("branch: " + Text.quote(branch) + " must end with /"));
    }

    private ResidentQueues residents() {
        return new ResidentQueues(own.catalog(), own.shards(), session.loop());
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
                .map(pages -> OpenConnections.merge(pages, order, limit))
                .map(page -> session.rights().isBrokerMonitor()
                        ? page
                        : new ConnectionStatus.Page(page.connections(), page.total(), List.of())));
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
            String operator = own.permissions().loginsRequired() ? " " + Text.quote(session.user()) : "";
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
        if (session.host().watch().isOn()) {
            session.host().watch().tell(TraceEvent.Step.DROPPED, message, null, session.party(), why);
        }
    }

    private <T> Future<T> monitored(Supplier<Future<T>> question) {
        return Calls.attempt(() -> {
            session.rights().checkMonitor();
            return question.get();
        });
    }

    private <T> Future<Collection<T>> ask(NodeQuery<T> query) {
        return own.nodes().askEveryNode(session.loop(), query).map(Map::values);
    }
}
