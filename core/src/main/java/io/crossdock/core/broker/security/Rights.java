package io.crossdock.core.broker.security;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.security.quota.Quota;
import io.crossdock.core.engine.catalog.Share;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one user, with one client id, may do in one namespace as of some moment. Immutable. */
public final class Rights {
    private final Grant.Holder holder;
    private final Grants grants;
    private final Denials denials;
    private final Quota quota;
    private final boolean known;
    private final Grants overBroker;

    /** Of {@code overBroker}, only the built-in roles count. */
    Rights(Grant.Holder holder, @Nullable Grants grants, Grants overBroker, Denials denials, Quota quota) {
        this.overBroker = overBroker;
        this.holder = holder;
        this.known = grants != null;
        this.grants = grants == null ? Grants.NONE : grants;
        this.denials = denials;
        this.quota = quota;
    }

    /** False for a user who has been deleted, or who may not enter the namespace. */
    public boolean isKnown() {
        return known;
    }

    public Quota quota() {
        return quota;
    }

    public List<String> roles() {
        return grants.roles();
    }

    public boolean isAdmin() {
        return grants.admin();
    }

    public boolean isMonitor() {
        return grants.monitor();
    }

    /** Whether it has the role admin in {@code default}, which covers the whole broker. */
    public boolean isBrokerAdmin() {
        return overBroker.admin();
    }

    public boolean isBrokerMonitor() {
        return overBroker.monitor();
    }

    public boolean allows(Action action, Address address) {
        boolean granted = grants.admin() || hasPattern(action, Grant.Kind.of(address), address.name());
        for (int i = 0; !granted && i < grants.byName().size(); i++) {
            granted = grants.byName().get(i).allows(action, address, holder);
        }
        return granted && !isDenied(action, address);
    }

    /** Whether one of its roles grants this and none denies it, leaving {@code security.deny} aside. */
    public boolean grants(Action action, Grant.Kind kind, String name) {
        boolean granted = grants.admin() || hasPattern(action, kind, name);
        for (int i = 0; !granted && i < grants.byName().size(); i++) {
            granted = grants.byName().get(i).matches(action, kind, name, holder);
        }
        return granted && !roleDenies(action, kind, name);
    }

    /** Whether its roles grant this on anything of the kind. */
    public boolean grantsAny(Action action, Grant.Kind kind) {
        return grants.admin()
                || grants.to(action).stream().anyMatch(grant -> grant.kind() == kind)
                || grants.byName().stream().anyMatch(names -> names.grantsAny(action, kind));
    }

    /** False only if it may surely receive on no topic below these levels. */
    public boolean mayReceiveBelow(List<String> branch) {
        List<TopicFilter.Level> below = Stream.concat(
                        branch.stream().map(TopicFilter.Level::literal), Stream.of(TopicFilter.Level.ONE_OR_MORE))
                .toList();
        return grants.admin()
                || grants.byName().stream().anyMatch(names -> names.grantsAny(Action.RECEIVE, Grant.Kind.TOPIC))
                || grants.to(Action.RECEIVE).stream()
                        .anyMatch(grant -> grant.kind() == Grant.Kind.TOPIC && grant.overlaps(below, holder));
    }

    private boolean hasPattern(Action action, Grant.Kind kind, String name) {
        List<Grant> patterns = grants.to(action);
        for (int i = 0; i < patterns.size(); i++) {
            if (patterns.get(i).matches(kind, name, holder)) {
                return true;
            }
        }
        return false;
    }

    /** Whether all its rights are expressions. As in RabbitMQ, those also govern the temporary queues that it declares. */
    public boolean hasOnlyExpressions() {
        return !grants.admin()
                && !grants.byName().isEmpty()
                && grants.byAction().values().stream().allMatch(List::isEmpty);
    }

    public void checkBindTo(Address target) {
        check(Action.MANAGE, target, names -> names.rights().write().finds(target.name()));
    }

    public void checkBindFrom(String exchange, String key) {
        check(Action.RECEIVE, Address.Exchange.named(exchange), names -> names.mayBindFrom(exchange, key, holder));
    }

    public void checkPurge(Address queue) {
        check(Action.MANAGE, queue, names -> names.rights().read().finds(queue.name()));
    }

    /** For an operation that expressions count under another right than patterns do. */
    private void check(Action action, Address address, Predicate<NameGrants> byName) {
        boolean granted = grants.admin()
                || hasPattern(action, Grant.Kind.of(address), address.name())
                || grants.byName().stream().anyMatch(byName);
        if (!granted || isDenied(action, address)) {
            throw forbidden(action, address);
        }
    }

    public boolean roleDenies(Action action, Address address) {
        return roleDenies(action, Grant.Kind.of(address), address.name());
    }

    private boolean roleDenies(Action action, Grant.Kind kind, String name) {
        List<Grants.Denied> denied = grants.denied();
        for (int i = 0; i < denied.size(); i++) {
            if (denied.get(i).action() == action && denied.get(i).pattern().matches(kind, name, holder)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a role keeps some of the filter's topics from it. */
    public boolean isDeniedPartOf(TopicFilter filter) {
        return denialsWithin(filter).findAny().isPresent();
    }

    /** Whether a role keeps topics of the filter from it that the other user might get. */
    public boolean isDeniedMoreThan(Rights other, TopicFilter filter) {
        boolean sameUser = holder.user().equals(other.holder.user());
        return denialsWithin(filter)
                .map(Grants.Denied::rule)
                .anyMatch(rule ->
                        !other.grants.has(rule) || (!sameUser && rule.pattern().contains("${user}")));
    }

    private Stream<Grants.Denied> denialsWithin(TopicFilter filter) {
        return grants.denied().stream()
                .filter(denied ->
                        denied.action() == Action.RECEIVE && denied.pattern().overlaps(filter.levels(), holder));
    }

    public void check(Action action, Address address) {
        if (!allows(action, address)) {
            throw forbidden(action, address);
        }
    }

    public boolean isDenied(Action action, Address address) {
        return denials.forbid(action, address) || roleDenies(action, address);
    }

    /** Checks an action that needs no grant. */
    public void checkNotDenied(Action action, Address address) {
        if (isDenied(action, address)) {
            throw forbidden(action, address);
        }
    }

    /** Whether the filter lies within one of its patterns. */
    public boolean covers(TopicFilter filter) {
        return grants.admin()
                || grants.to(Action.RECEIVE).stream().anyMatch(grant -> grant.covers(filter.levels(), holder))
                || grants.byName().stream().anyMatch(names -> names.covers(filter, holder));
    }

    /** A filter that is only partly denied passes, as may one that is only partly granted, since the router keeps the rest from it. */
    public void checkSubscribe(TopicFilter filter, boolean mayBeWider) {
        boolean granted = covers(filter)
                || (mayBeWider
                        && grants.to(Action.RECEIVE).stream()
                                .anyMatch(grant -> grant.overlaps(filter.levels(), holder)));
        if (!granted
                || denials.forbid(filter)
                || denialsWithin(filter).anyMatch(denied -> denied.pattern().covers(filter.levels(), holder))) {
            throw forbidden(Action.RECEIVE, "topic://" + filter);
        }
    }

    /** Whether it may know that this exists, and how much it holds. */
    public boolean sees(Address address) {
        return grants.monitor()
                || grants.byName().stream()
                        .anyMatch(names -> names.rights().write().finds(address.name())
                                && !address.name().startsWith("$"))
                || Stream.of(Action.values())
                        .anyMatch(action -> grants(action, Grant.Kind.of(address), address.name()));
    }

    /** Whether nothing that the earlier rights allowed is lost. */
    public boolean includes(Rights earlier) {
        return (known || !earlier.known) && grants.includes(earlier.grants) && overBroker.includes(earlier.overBroker);
    }

    private Refusal forbidden(Action action, Address address) {
        String spelt = Grant.Kind.of(address).spell(address.name());
        Share loan = sees(address) ? denials.notLent(action, address) : null;
        return loan == null
                ? forbidden(action, spelt)
                : Refusal.forbidden("the share " + Text.quote(loan.spec.name()) + " does not lend " + action.word()
                        + " on " + Text.quote(spelt));
    }

    public Refusal forbidden(Action action, String address) {
        return forbidden(action.word() + " on " + Text.quote(address));
    }

    public Refusal forbidden(String what) {
        return Refusal.forbidden("the user " + Text.quote(holder.user()) + " may not " + what);
    }

    public void checkAdmin() {
        if (!isAdmin()) {
            throw forbidden("do this without the role admin");
        }
    }

    public void checkMonitor() {
        if (!isMonitor()) {
            throw forbidden("see this without the role admin or monitor");
        }
    }

    public void checkBrokerAdmin() {
        checkAdmin();
        if (!isBrokerAdmin()) {
            throw forbidden("do this without the role admin in the namespace default");
        }
    }

    public void checkBrokerMonitor() {
        checkMonitor();
        if (!isBrokerMonitor()) {
            throw forbidden("see this without the role admin or monitor in the namespace default");
        }
    }
}
