package io.crossdock.core.broker.security;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.ListenerSettings;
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
import io.crossdock.core.engine.catalog.Accounts;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Works out {@link Rights} from the settings and the stored users and roles. Any thread may ask. */
public final class Permissions implements Definitions.Quotas {
    /** The broker itself, which no login yields. */
    public static final String SYSTEM = "$system";

    private static final int MAX_CACHED_ROLE_LISTS = 10_000;
    private static final UserSpec ADMIN =
            new UserSpec(UserSpec.ADMIN, List.of(RoleSpec.ADMIN), Settings.NONE, UserSpec.Source.SETTINGS);

    private static final ListenerQuota NO_LISTENER = ListenerQuota.of(BrokerSettings.HTTP, Settings.NONE);

    private final Settings settings;
    private final Map<String, ListenerQuota> listeners = new ConcurrentHashMap<>();
    private final ListenerQuota http;
    private final Denials denials;
    private final Quota usualQuota;
    private final boolean hasAdminPassword;
    private final boolean hasOutsideUsers;
    private final int iterations;
    private volatile Accounts accounts = new Accounts();
    private volatile Map<List<String>, Grants> byRoles = new ConcurrentHashMap<>();

    public Permissions(List<String> denied) {
        this(Settings.NONE.with(BrokerSettings.DENY, denied));
    }

    public Permissions(Settings settings) {
        this.settings = settings;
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

    /** Call it again after each change of roles. */
    public void follow(Accounts stored) {
        accounts = stored;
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

    public boolean loginsRequired() {
        return hasAdminPassword || hasOutsideUsers || accounts.hasUsers();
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
        return hasAdminPassword && name.equals(UserSpec.ADMIN) ? new Account(ADMIN, null) : accounts.user(name);
    }

    public Rights of(Owner owner) {
        return of(owner.user(), owner.clientId());
    }

    public Rights of(String principal, String clientId) {
        Grant.Holder holder = new Grant.Holder(Principal.name(principal), clientId);
        if (principal.equals(SYSTEM)) {
            return new Rights(holder, Grants.ALL, Denials.NONE, Quota.NONE);
        }
        if (principal.equals(Principal.OPEN) || !loginsRequired()) {
            return new Rights(holder, Grants.ALL, denials, usualQuota);
        }
        Account account = account(holder.user());
        List<String> roles = Principal.roles(principal);
        Grants grants = roles != null
                ? grants(roles)
                : account != null ? grants(account.spec().roles()) : null;
        Quota quota = grants != null && grants.admin() ? Quota.NONE : usualQuota;
        Quota own = account == null ? quota : quota.under(account.spec().limits());
        return new Rights(holder, grants, denials, own);
    }

    /** No rights, as for a client that connected while logins were off, once they are on. */
    public Rights none() {
        return new Rights(new Grant.Holder(UserSpec.ANONYMOUS, ""), null, denials, Quota.NONE);
    }

    /** What every user has, for a sender who is not known. */
    public Rights ofAnyone() {
        return of(loginsRequired() ? Principal.withRoles(UserSpec.ANONYMOUS, List.of()) : Principal.OPEN, "");
    }

    private Grants grants(List<String> roles) {
        // The cache is read before the roles, so that rights from old roles can only enter the old cache.
        Map<List<String>, Grants> cache = byRoles;
        if (cache.size() > MAX_CACHED_ROLE_LISTS) {
            cache.clear();
        }
        return cache.computeIfAbsent(roles, names -> Grants.of(names, accounts));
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
        return accounts.anyRoleDenies();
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
