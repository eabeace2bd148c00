package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.admin.Explanation;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What one node knows by itself, which a {@link NodeQuery} reads. Any loop may call it. */
public record LocalState(
        OpenSessions sessions,
        OpenConnections connections,
        Disconnects disconnects,
        Routing routing,
        Watch watch,
        Catalog catalog,
        Permissions permissions) {
    /** Whether each of a node's live subscribers would get a message on a topic, or a log's record on its home topic. */
    Future<Explanation> subscribers(Loop from, Message sent) {
        Message message = HomeTopic.onTopic(sent);
        LogDefinition log = sent.address() instanceof Address.Log
                ? catalog.log(sent.address().name())
                : null;
        boolean needsLogRight = log != null && !HomeTopic.isOpen(log.spec());
        return sessions.onEachLoop(from, loop -> {
                    Candidates found = new Candidates();
                    return Sweep.over(
                                    loop,
                                    sessions.on(loop),
                                    session -> session.liveSubscribers().forEach(subscriptions -> {
                                        Party client = session.party();
                                        subscriptions.stream()
                                                .filter(each -> Candidates.takes(each, message))
                                                .findFirst()
                                                .ifPresentOrElse(
                                                        each -> {
                                                            if (needsLogRight
                                                                    && !permissions.mayReceive(
                                                                            session.owner(), sent.address())) {
                                                                found.add(new Explanation.NearMiss(
                                                                        null,
                                                                        client,
                                                                        Candidates.spell(each),
                                                                        Explanation.Obstacle.PERMISSION,
                                                                        "its user may not receive on " + sent.address(),
                                                                        null,
                                                                        0));
                                                            } else {
                                                                found.add(new Explanation.Target(
                                                                        null, client, Candidates.spell(each), null));
                                                            }
                                                        },
                                                        () -> found.addNearest(null, client, subscriptions, message));
                                    }))
                            .map(done -> found.result(null, List.of(), null));
                })
                .map(parts -> {
                    Candidates all = new Candidates();
                    parts.forEach(all::addAll);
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
        return sessions.onEachLoop(
                        from,
                        loop -> Future.succeededFuture(routing.unmatched(loop).list()))
                .map(UnmatchedAddresses::merge);
    }
}
