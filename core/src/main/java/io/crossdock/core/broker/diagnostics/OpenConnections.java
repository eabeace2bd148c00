package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Cluster;
import io.crossdock.api.Connection;
import io.crossdock.api.Loop;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.MemoryUse;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.Party;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.broker.session.Traffic;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds a node's connections among its sessions. The sessions of one protocol and remote address are one connection. */
public record OpenConnections(OpenSessions sessions, MemoryBudget memory, Cluster cluster) {
    private static final long BRIEF_MILLIS = 500;

    private record Socket(String protocol, String remoteAddress) {
        static Socket of(ClientSession session) {
            return new Socket(session.client().protocol(), session.client().remoteAddress());
        }
    }

    Future<ConnectionStatus.Page> list(Loop from, String match, ConnectionStatus.Order order, int limit) {
        String wanted = match.toLowerCase(Locale.ROOT);
        return sessions.onEachLoop(from, loop -> find(loop, wanted).map(found -> merge(List.of(found), order, limit)))
                .map(pages -> merge(pages, order, limit))
                .map(page -> new ConnectionStatus.Page(page.connections(), page.total(), memory.use(cluster.self())));
    }

    private Future<ConnectionStatus.Page> find(Loop loop, String wanted) {
        // AMQP 1.0 logs in with one session, and works with a second that knows the client's id.
        Map<Socket, ClientSession> workers = new HashMap<>();
        Future<?> indexed = Sweep.over(loop, sessions.on(loop), session -> {
            if (!session.isAdmitted()) {
                workers.put(Socket.of(session), session);
            }
        });
        List<ConnectionStatus> found = new ArrayList<>();
        Future<?> swept = indexed.compose(done -> Sweep.over(loop, sessions.on(loop), session -> {
            ClientSession worker = workers.getOrDefault(Socket.of(session), session);
            if (isListed(session) && matches(worker.party(), wanted)) {
                found.add(status(session, worker));
            }
        }));
        return swept.map(done -> new ConnectionStatus.Page(found, found.size(), List.of()));
    }

    static ConnectionStatus.Page merge(
            Collection<ConnectionStatus.Page> pages, ConnectionStatus.Order order, int limit) {
        return new ConnectionStatus.Page(
                pages.stream()
                        .flatMap(page -> page.connections().stream())
                        .sorted(order.comparator())
                        .limit(limit)
                        .toList(),
                pages.stream().mapToLong(ConnectionStatus.Page::total).sum(),
                pages.stream()
                        .flatMap(page -> page.memory().stream())
                        .sorted(Comparator.comparingInt(MemoryUse::node))
                        .toList());
    }

    /** A brief HTTP request, such as the one that asks, would be gone before anyone saw it. */
    private static boolean isListed(ClientSession session) {
        return session.isAdmitted()
                && (session.connection() != null
                        || session.loop().steadyMillis() - session.openedSteadyMillis >= BRIEF_MILLIS);
    }

    private static boolean matches(Party client, String wanted) {
        return Stream.of(client.connection(), client.protocol(), client.name(), client.user(), client.remoteAddress())
                .anyMatch(text -> text.toLowerCase(Locale.ROOT).contains(wanted));
    }

    private static ConnectionStatus status(ClientSession login, ClientSession worker) {
        Connection connection = login.connection();
        return new ConnectionStatus(
                worker.party(),
                login.openedMillis,
                connection != null && connection.isSecure(),
                worker.subscriptions(),
                connection == null ? 0 : connection.unsentBytes(),
                worker.isBlocked(),
                login.account().heldBytes(),
                login.account().isWaiting());
    }

    /** Answers whether it was here. */
    Future<Boolean> close(Loop from, String id, String reason) {
        return sessions.onEachLoop(from, loop -> {
                    Set<ClientSession> open = sessions.on(loop);
                    Optional<Socket> socket = open.stream()
                            .filter(session -> session.hasConnectionId(id))
                            .findAny()
                            .map(Socket::of);
                    socket.flatMap(found -> open.stream()
                                    .filter(session -> session.isAdmitted()
                                            && Socket.of(session).equals(found))
                                    .findAny())
                            .ifPresent(login -> login.hangUp(reason));
                    return Future.succeededFuture(socket.isPresent());
                })
                .map(found -> found.contains(true));
    }

    /** One or more entries for each protocol, to be added up. */
    Future<List<Overview.Protocol>> totals(Loop from) {
        return sessions.onEachLoop(from, this::countByProtocol).map(all -> {
            List<Overview.Protocol> totals = new ArrayList<>();
            for (Map<String, Long> counts : all) {
                counts.forEach((protocol, count) -> totals.add(new Overview.Protocol(protocol, count, 0, 0, 0)));
            }
            for (Traffic each : sessions.traffic()) {
                totals.add(new Overview.Protocol(each.protocol, 0, each.received, each.delivered, each.unmatched));
            }
            return totals;
        });
    }

    private Future<Map<String, Long>> countByProtocol(Loop loop) {
        Map<String, Long> counts = new HashMap<>();
        Handler<ClientSession> count =
                each -> counts.merge(each.client().protocol(), isListed(each) ? 1L : 0L, Long::sum);
        return Sweep.over(loop, sessions.on(loop), count).map(counts);
    }
}
