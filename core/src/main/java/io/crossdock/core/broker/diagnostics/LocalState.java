package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Explanation.NearMiss;
import io.crossdock.api.admin.Explanation.Obstacle;
import io.crossdock.api.admin.Explanation.Target;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.Unmatched;
import io.crossdock.core.broker.net.Disconnects;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.publish.UnmatchedAddresses;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.trace.Watch;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** What one node knows by itself, which a {@link NodeQuery} reads. Any loop may call it. */
public record LocalState(
        OpenSessions sessions,
        OpenConnections connections,
        Disconnects disconnects,
        Routing routing,
        Watch watch,
        Catalog catalog,
        Permissions permissions,
        Timeline timeline) {
    /** Whether each of a node's live subscribers would get a message on a topic, or a log's record on its home topic. */
    Future<Explanation> subscribers(Loop from, Message sent) {
        Message message = HomeTopic.onTopic(sent);
        LogDefinition log = sent.address() instanceof Address.Log
                ? catalog.log(sent.address().name())
                : null;
        Predicate<ClientSession> mayRead = session ->
                log == null || HomeTopic.isOpen(log.spec()) || permissions.mayReceive(session.owner(), sent.address());
        Future<List<Explanation>> parts = sessions.onEachLoop(from, loop -> {
            Candidates found = new Candidates();
            Handler<ClientSession> visitor =
                    session -> session.liveSubscribers().forEach(subscriptions -> {
                        String via = Candidates.match(subscriptions, message);
                        if (via == null) {
                            found.addNearest(null, session.party(), subscriptions, message);
                        } else if (permissions.withholds(session.owner(), message.address())
                                || permissions.withholds(session.owner(), sent.address())) {
                            String why = "a role of its user denies it";
                            found.add(new NearMiss(null, session.party(), via, Obstacle.PERMISSION, why, null, 0));
                        } else if (mayRead.test(session)) {
                            found.add(new Target(null, session.party(), via, null));
                        } else {
                            String why = "its user may not receive on " + sent.address();
                            found.add(new NearMiss(null, session.party(), via, Obstacle.PERMISSION, why, null, 0));
                        }
                    });
            return Sweep.over(loop, sessions.on(loop), visitor).map(done -> found.result(null, List.of(), null));
        });
        Candidates all = new Candidates();
        return parts.map(each -> {
            each.forEach(all::addAll);
            return all.result(null, List.of(), null);
        });
    }

    Future<Map<Long, Party>> consumers(Loop from, Set<Long> ids) {
        Map<Long, Party> found = new ConcurrentHashMap<>();
        return sessions.onEachLoop(from, loop -> {
                    for (long id : ids) {
                        ClientSession session = sessions.ofConsumer(id);
                        if (session != null && session.loop().equals(loop)) {
                            found.put(id, session.party());
                        }
                    }
                    return Future.succeededFuture();
                })
                .map(found);
    }

    Future<List<Unmatched>> unmatched(Loop from) {
        var byLoop = sessions.onEachLoop(
                from, loop -> Future.succeededFuture(routing.unmatched(loop).list()));
        return byLoop.map(UnmatchedAddresses::merge);
    }
}
