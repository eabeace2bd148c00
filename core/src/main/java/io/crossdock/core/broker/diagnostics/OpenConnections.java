package io.crossdock.core.broker.diagnostics;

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
import java.util.function.IntSupplier;
import java.util.stream.Stream;

/** Finds the connections among one namespace's sessions on a node. */
public record OpenConnections(OpenSessions sessions, MemoryBudget memory, IntSupplier node) {
    private static final long BRIEF_MILLIS = 500;

    Future<ConnectionStatus.Page> list(Loop from, String match, ConnectionStatus.Order order, int limit) {
        String wanted = match.toLowerCase(Locale.ROOT);
        return sessions.onEachLoop(from, loop -> find(loop, wanted).map(found -> merge(List.of(found), order, limit)))
                .map(pages -> merge(pages, order, limit))
                .map(page -> new ConnectionStatus.Page(page.connections(), page.total(), memory.use(node.getAsInt())));
    }

    private Future<ConnectionStatus.Page> find(Loop loop, String wanted) {
        List<ConnectionStatus> found = new ArrayList<>();
        Future<?> swept = Sweep.over(loop, sessions.on(loop), session -> {
            if (isListed(session) && matches(session.party(), wanted)) {
                found.add(status(session));
            }
        });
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

    private static ConnectionStatus status(ClientSession session) {
        Connection connection = session.connection();
        return new ConnectionStatus(
                session.party(),
                session.openedMillis,
                connection != null && connection.isSecure(),
                session.subscriptions(),
                connection == null ? 0 : connection.unsentBytes(),
                session.isBlocked(),
                session.account().heldBytes(),
                session.account().isWaiting());
    }

    /** Answers whether it was here. */
    Future<Boolean> close(Loop from, String id, String reason) {
        return sessions.onEachLoop(from, loop -> {
                    Optional<ClientSession> found = sessions.on(loop).stream()
                            .filter(session -> session.isAdmitted() && session.hasConnectionId(id))
                            .findAny();
                    found.ifPresent(session -> session.hangUp(reason));
                    return Future.succeededFuture(found.isPresent());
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
