package io.crossdock.core.broker.security;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Namespace;
import io.crossdock.api.Reason;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.quota.ListenerQuota;
import io.crossdock.core.broker.security.quota.Quota;
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out {@link Rights} in one namespace, from the settings and the stored users and roles. Any thread may ask. */
public final class Permissions implements Definitions.Quotas {
    /** The broker itself, which no login yields. */
    public static final String SYSTEM = "$system";

    private static final int MAX_CACHED_ROLE_LISTS = 10_000;
    private static final UserSpec ADMIN =
            new UserSpec(UserSpec.ADMIN, List.of(RoleSpec.ADMIN), Settings.NONE, UserSpec.Source.SETTINGS);

    private static final ListenerQuota NO_LISTENER = ListenerQuota.of(BrokerSettings.HTTP, Settings.NONE);

    private final Settings settings;
    private final Map<String, ListenerQuota> listeners;
    private final ListenerQuota http;

    private final Quota usualQuota;
    private final boolean hasAdminPassword;
    private final boolean hasOutsideUsers;
    private final int iterations;
    private volatile Catalog catalog = new BrokerCatalog().defaultNamespace();
    private volatile Denials denials;
    private volatile Map<List<String>, Grants> byRoles = new ConcurrentHashMap<>();

    public Permissions(List<String> denied) {
        this(Settings.NONE.with(BrokerSettings.DENY, denied));
    }

    public Permissions(Settings settings) {
        this.settings = settings;
        listeners = new ConcurrentHashMap<>();
        http = ListenerQuota.of(BrokerSettings.HTTP, settings);
        denials = new Denials(settings.get(BrokerSettings.DENY));
        usualQuota = new Quota(
                settings.get(SecuritySettings.USER_CONNECTIONS),
                settings.get(SecuritySettings.USER_SUBSCRIPTIONS),
                settings.get(SecuritySettings.USER_DESTINATIONS),
                settings.get(SecuritySettings.USER_RATE));
        hasAdminPassword = !settings.get(BrokerSettings.ADMIN_PASSWORD).isEmpty();
        hasOutsideUsers =
                !(settings.get(SecuritySettings.JWT_KEYS) + settings.get(SecuritySettings.JWT_SECRET)).isEmpty()
                        || !settings.get(SecuritySettings.OIDC_ISSUER).isEmpty()
                        || !settings.get(SecuritySettings.LDAP_URLS).isEmpty();
        iterations = settings.get(SecuritySettings.ITERATIONS);
    }

    private Permissions(Permissions other) {
        settings = other.settings;
        listeners = other.listeners;
        http = other.http;
        denials = other.denials;
        usualQuota = other.usualQuota;
        hasAdminPassword = other.hasAdminPassword;
        hasOutsideUsers = other.hasOutsideUsers;
        iterations = other.iterations;
    }

    /** The permissions of another namespace, as its roles are now. */
    public Permissions in(Catalog namespace) {
        Permissions other = new Permissions(this);
        other.follow(namespace);
        return other;
    }

    /** Call it again after each change of roles. */
    public void follow(Catalog namespace) {
        catalog = namespace;
        denials = denials.in(namespace);
        byRoles = new ConcurrentHashMap<>();
    }

    /** From now on, the listener's limits hold for the clients of the protocol that has its name. */
    public void limit(ListenerSettings listener) {
        listeners.put(listener.name(), ListenerQuota.of(listener, settings));
    }

    /** A protocol with no listener of its own is served by HTTP's. */
    public ListenerQuota listenerQuota(String principal, String protocol) {
        return principal.equals(SYSTEM) ? NO_LISTENER : listeners.getOrDefault(protocol, http);
    }

    /** A name that is a user's, or whose first part is no namespace's, is left whole. */
    public LoginName split(@Nullable String given) {
        int colon = given == null ? -1 : given.indexOf(':');
        return given == null
                        || colon < 0
                        || account(given) != null
                        || catalog.broker().namespace(given.substring(0, colon)) == null
                ? new LoginName(null, given)
                : new LoginName(given.substring(0, colon), given.substring(colon + 1));
    }

    /** The namespace of a connection that names none: its user's, or else its listener's. */
    public String namespaceFor(String principal, String protocol) {
        HeldRoles held = rolesOf(principal);
        String home = held == null ? null : held.home(catalog.broker());
        return home != null ? home : listeners.getOrDefault(protocol, http).namespace();
    }

    /** The setting of a listener whose clients go to this namespace, if there is one. */
    public Optional<String> settingThatNames(String namespace) {
        return Stream.concat(listeners.values().stream(), Stream.of(http))
                .filter(listener -> listener.namespace().equals(namespace))
                .map(listener -> listener.listener().namespace().key())
                .findAny();
    }

    /** Whether a directory or an issuer lets users in, whose names the broker cannot list. */
    public boolean hasOutsideUsers() {
        return hasOutsideUsers;
    }

    public boolean loginsRequired() {
        return hasAdminPassword || hasOutsideUsers || catalog.accounts().hasUsers();
    }

    /** Whether an administrator can log in whatever users are stored. */
    public boolean hasOutsideAdmin() {
        return hasAdminPassword || hasOutsideUsers;
    }

    /** Slow, so keep it off event loops. */
    public PasswordHash hash(String password) {
        return PasswordHash.of(password, iterations);
    }

    int iterations() {
        return iterations;
    }

    /** The user of {@code admin.password} is not stored, and hides one of its name that is. */
    public @Nullable Account account(String name) {
        return hasAdminPassword && name.equals(UserSpec.ADMIN)
                ? new Account(ADMIN, null)
                : catalog.accounts().user(name);
    }

    public Rights of(Owner owner) {
        return of(owner.user(), owner.clientId());
    }

    public Rights of(String principal, String clientId) {
        Grant.Holder holder = new Grant.Holder(Principal.name(principal), clientId);
        if (catalog.isDeleted()) {
            return new Rights(holder, null, Grants.NONE, denials, Quota.NONE);
        }
        if (principal.equals(SYSTEM)) {
            return new Rights(holder, Grants.ALL, Grants.ALL, Denials.NONE.in(catalog), Quota.NONE);
        }
        if (principal.equals(Principal.OPEN) || !loginsRequired()) {
            return new Rights(holder, Grants.ALL, Grants.ALL, denials, usualQuota);
        }
        HeldRoles held = rolesOf(principal);
        List<String> inDefault = held == null ? List.of() : held.in(Namespace.DEFAULT);
        Grants overBroker = inDefault.contains(RoleSpec.ADMIN)
                ? Grants.ALL
                : inDefault.contains(RoleSpec.MONITOR) ? Grants.MONITOR : Grants.NONE;
        Grants grants = null;
        if (held != null && (overBroker.monitor() || held.mayEnter(catalog))) {
            List<String> roles = held.in(catalog.name());
            grants = grants(
                    roles.containsAll(overBroker.roles())
                            ? roles
                            : Stream.concat(overBroker.roles().stream(), roles.stream())
                                    .toList());
        }
        Account account = account(holder.user());
        Quota quota = grants != null && grants.admin() ? Quota.NONE : usualQuota;
        Quota own = account == null ? quota : quota.under(account.spec().limits());
        return new Rights(holder, grants, overBroker, denials, own);
    }

    /** Null if there is no such user. */
    private @Nullable HeldRoles rolesOf(String principal) {
        List<String> given = Principal.roles(principal);
        Account account = given != null || principal.equals(Principal.OPEN) ? null : account(principal);
        return given != null
                ? new HeldRoles.Given(given)
                : account != null ? new HeldRoles.Stored(account.spec()) : null;
    }

    /** Whether the user still exists, whatever it may do here. {@link Principal#OPEN} is no user. */
    public boolean exists(String principal) {
        return rolesOf(principal) != null;
    }

    /** No rights, as for a client that connected while logins were off, once they are on. */
    public Rights none() {
        return new Rights(new Grant.Holder(UserSpec.ANONYMOUS, ""), null, Grants.NONE, denials, Quota.NONE);
    }

    /** What every user has, for a sender who is not known. */
    public Rights ofAnyone() {
        return loginsRequired()
                ? new Rights(new Grant.Holder(UserSpec.ANONYMOUS, ""), Grants.NONE, Grants.NONE, denials, usualQuota)
                : of(Principal.OPEN, "");
    }

    private Grants grants(List<String> roles) {
        // The cache is read before the roles, so that rights from old roles can only enter the old cache.
        Map<List<String>, Grants> cache = byRoles;
        if (cache.size() > MAX_CACHED_ROLE_LISTS) {
            cache.clear();
        }
        return cache.computeIfAbsent(roles, names -> Grants.of(names, catalog::role));
    }

    /** Whether an owner may still receive from a topic or an exchange. The router asks for each route that it makes. */
    public boolean mayReceive(Owner owner, Address source) {
        return !loginsRequired() || of(owner).grants(Action.RECEIVE, Grant.Kind.of(source), source.name());
    }

    /** Whether a role of the owner forbids it to receive from there, which holds even where no grant is needed. */
    public boolean withholds(Owner owner, Address source) {
        return anyRoleDenies() && of(owner).roleDenies(Action.RECEIVE, source);
    }

    public boolean anyRoleDenies() {
        return catalog.anyRoleDenies();
    }

    public boolean isReceivable(Topic topic) {
        return !denials.forbid(Action.RECEIVE, topic);
    }

    /** The broker retains nothing under {@code $SYS}, so what is stored there came from a client. */
    public boolean isReplayable(Topic topic) {
        return isReceivable(topic) && !topic.isSystem();
    }

    public boolean isDenied(Action action, Address address) {
        return denials.forbid(action, address);
    }

    /** Whether the log's settings, its owner's rights and {@code security.deny} let it publish on its home topic. */
    public boolean letsPublish(LogDefinition log) {
        return HomeTopic.publishes(log.spec())
                && of(log.owner()).allows(Action.SEND, HomeTopic.of(log.name()))
                && !isDenied(Action.RECEIVE, new Address.Log(log.name()));
    }

    @Override
    public boolean checkDestinations(Owner owner, ToLongFunction<Predicate<Owner>> owned) {
        long limit = of(owner).quota().destinations();
        ListenerQuota listener = listenerQuota(owner.user(), owner.protocol());
        String user = Principal.name(owner.user());
        if (limit > 0 && owned.applyAsLong(other -> Principal.name(other.user()).equals(user)) >= limit) {
            throw Quota.reached(user, UserSettings.MAX_DESTINATIONS, limit);
        }
        Predicate<Owner> ofListener = other ->
                other.protocol().equals(owner.protocol()) && !other.user().equals(SYSTEM);
        if (listener.destinations() > 0 && owned.applyAsLong(ofListener) >= listener.destinations()) {
            throw listener.reached(Reason.FULL, ListenerSettings::maxDestinations);
        }
        return limit != 0 || listener.destinations() != 0;
    }
}
