package io.crossdock.core.broker.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Hashing;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.AccountChange;
import io.crossdock.core.engine.catalog.Accounts;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a session's right to users and roles, and keeps an administrator among them. */
public record SessionUsers(
        Definitions definitions, Permissions permissions, OpenSessions sessions, Routing routing, ClientSession session)
        implements Users {
    private static final Logger LOG = LoggerFactory.getLogger(SessionUsers.class);

    @Override
    public boolean loginsRequired() {
        return permissions.loginsRequired();
    }

    @Override
    public List<String> ownRoles() {
        return session.rights().roles();
    }

    @Override
    public void checkAdmin() {
        session.rights().checkAdmin();
    }

    @Override
    public void checkMonitor() {
        session.rights().checkMonitor();
    }

    @Override
    public <T> Future<T> audited(String event, String what, Future<T> change) {
        return session.audited(event, what, change);
    }

    @Override
    public Future<Boolean> define(UserSpec spec, @Nullable Password password) {
        return Calls.attempt(() -> {
            checkAdmin();
            checkStored(spec.name());
            Settings.parse(spec.limits().values(), UserSettings.all());
            boolean isNew = accounts().user(spec.name()) == null;
            String what =
                    spec.name() + ", with the roles " + spec.roles() + (password == null ? "" : " and a password");
            return hash(spec.name(), password)
                    .compose(hash -> change("user-defined", what, () -> definition(spec, hash)))
                    .map(isNew);
        });
    }

    private Optional<AccountChange> definition(UserSpec spec, Optional<PasswordHash> hash) {
        Account old = accounts().user(spec.name());
        Account next = new Account(spec, hash.orElse(old == null ? null : old.password()));
        spec.roles().forEach(this::requireRole);
        if (!canManage(next)
                && (old == null ? !accounts().hasUsers() : old.spec().isAdmin())) {
            requireAnotherAdmin(spec.name());
        }
        return next.equals(old) ? Optional.empty() : Optional.of(new AccountChange.UserDefined(next));
    }

    /** A password that is given again keeps its hash, so that each start of a node need not store it anew. */
    private Future<Optional<PasswordHash>> hash(String user, @Nullable Password password) {
        if (password == null || password.hashed()) {
            return Future.succeededFuture(Optional.ofNullable(password).map(given -> PasswordHash.parse(given.text())));
        }
        Optional<PasswordHash> old = Optional.ofNullable(accounts().user(user)).map(Account::password);
        return Hashing.run(
                session.loop(),
                () -> old.filter(hash -> !hash.isImported()
                                && hash.matches(password.text().getBytes(UTF_8)))
                        .or(() -> Optional.of(permissions.hash(password.text()))));
    }

    @Override
    public Future<Void> delete(String name) {
        return Calls.attempt(() -> {
            checkAdmin();
            checkStored(name);
            List<String> fed = feeds(name);
            return change("user-deleted", name, () -> {
                        Account old = accounts().user(name);
                        if (old == null) {
                            throw missing("user", name);
                        }
                        if (old.spec().isAdmin() || accounts().users().size() == 1) {
                            requireAnotherAdmin(name);
                        }
                        return Optional.of(new AccountChange.UserDeleted(name));
                    })
                    .onSuccess(deleted -> {
                        if (!fed.isEmpty()) {
                            LOG.warn(
                                    "The user {} was deleted, so these stop filling until another user defines them: {}",
                                    Text.quote(name),
                                    Text.printable(String.join(", ", fed)));
                        }
                    });
        });
    }

    @Override
    public List<String> feeds(String name) {
        checkMonitor();
        Set<String> fed = new TreeSet<>();
        for (QueueDefinition queue : definitions.catalog().queues()) {
            if (queue.owner().user().equals(name)
                    && !queue.spec().subscriptions().isEmpty()
                    && (queue.spec().kind() == QueueSpec.Kind.ORDINARY || Access.isShared(queue))) {
                fed.add(new Address.Queue(queue.name()).toString());
            }
        }
        for (LogDefinition log : definitions.catalog().logs()) {
            boolean owns = log.owner().user().equals(name);
            if (owns && (!log.spec().subscriptions().isEmpty() || HomeTopic.captures(log.spec()))) {
                fed.add(new Address.Log(log.name()).toString());
            }
            if (owns && HomeTopic.publishes(log.spec())) {
                fed.add(HomeTopic.of(log.name()).toString());
            }
        }
        for (ExchangeBinding binding : definitions.catalog().exchanges().allBindings()) {
            Owner owner = definitions.catalog().exchanges().ownerOf(binding);
            QueueDefinition queue = binding.destination() instanceof Address.Queue to
                    ? definitions.catalog().queue(to.name())
                    : null;
            if (owner != null
                    && owner.user().equals(name)
                    && (queue == null || queue.spec().kind() != QueueSpec.Kind.TEMPORARY)) {
                fed.add(binding.destination().toString());
            }
        }
        return List.copyOf(fed);
    }

    /** A certificate does not count as a way in, since nothing shows that anyone holds one. */
    private static boolean canManage(Account account) {
        return account.spec().isAdmin()
                && (account.password() != null || account.spec().name().equals(UserSpec.ANONYMOUS));
    }

    /**
     * The broker's own session is exempt, since whoever edits the configuration file can always add an administrator.
     */
    private void requireAnotherAdmin(String name) {
        if (!isSystem()
                && !permissions.hasOutsideAdmin()
                && accounts().users().stream()
                        .noneMatch(other ->
                                canManage(other) && !other.spec().name().equals(name))) {
            throw Refusal.conflict(
                    "that would leave logins on and nobody to manage them; first define a user with the role admin and a password");
        }
    }

    private void checkStored(String name) {
        Account account = permissions.account(name);
        if (account != null && account.spec().source() == UserSpec.Source.SETTINGS) {
            throw Refusal.conflict("the user admin comes from admin.password, and changes only there");
        }
    }

    private void requireRole(String name) {
        if (!RoleSpec.isBuiltIn(name) && accounts().role(name) == null) {
            Stream<String> defined = accounts().roles().stream().map(RoleSpec::name);
            throw Refusal.invalid("roles: there is no role " + Text.quote(name)
                    + Settings.hint(name, Stream.concat(Stream.of(RoleSpec.ADMIN, RoleSpec.MONITOR), defined)));
        }
    }

    @Override
    public @Nullable Status find(String name) {
        checkMonitor();
        Account account = permissions.account(name);
        return account == null
                ? null
                : new Status(
                        account.spec(),
                        account.password() != null || account.spec().source() == UserSpec.Source.SETTINGS,
                        sessions.usage.connections(name));
    }

    @Override
    public List<Status> list() {
        Set<String> names = new TreeSet<>(Set.of(UserSpec.ADMIN));
        accounts().users().forEach(account -> names.add(account.spec().name()));
        return names.stream().flatMap(name -> Stream.ofNullable(find(name))).toList();
    }

    @Override
    public Future<Boolean> defineRole(RoleSpec spec) {
        return Calls.attempt(() -> {
            checkAdmin();
            boolean isNew = accounts().role(spec.name()) == null;
            String what = spec.name() + ": send " + spec.send() + ", receive " + spec.receive() + ", manage "
                    + spec.manage() + ", deny " + spec.deny();
            Supplier<Optional<AccountChange>> definition =
                    () -> spec.equals(accounts().role(spec.name()))
                            ? Optional.empty()
                            : Optional.of(new AccountChange.RoleDefined(spec));
            return revokeIfUndefined(spec.name())
                    .compose(revoked -> change("role-defined", what, definition))
                    .map(isNew);
        });
    }

    @Override
    public Future<Void> deleteRole(String name) {
        return Calls.attempt(() -> {
            checkAdmin();
            return change("role-deleted", name, () -> {
                        if (accounts().role(name) == null) {
                            throw RoleSpec.isBuiltIn(name)
                                    ? Refusal.invalid("the role " + name + " is built in")
                                    : missing("role", name);
                        }
                        return Optional.of(new AccountChange.RoleDeleted(name));
                    })
                    .compose(deleted -> revokeIfUndefined(name));
        });
    }

    /** Defining a role also does this first, since a crash may have left holders of a deleted role of that name. */
    private Future<Void> revokeIfUndefined(String role) {
        return change("role-revoked", role + ", from all its holders", () -> {
            boolean held = accounts().users().stream()
                    .anyMatch(user -> user.spec().roles().contains(role));
            return held && accounts().role(role) == null
                    ? Optional.of(new AccountChange.RoleRevoked(role))
                    : Optional.empty();
        });
    }

    @Override
    public List<RoleSpec> roles() {
        checkMonitor();
        return accounts().roles().stream()
                .sorted(Comparator.comparing(RoleSpec::name))
                .toList();
    }

    private Future<Void> change(String event, String detail, Supplier<Optional<AccountChange>> decide) {
        return definitions.changeAccounts(session.loop(), decide).compose(changed -> {
            if (changed) {
                Audit.record(event, session.user(), session.client(), detail);
            }
            return routing.catchUp(session.loop());
        });
    }

    private boolean isSystem() {
        return session.principal().equals(Permissions.SYSTEM);
    }

    private Accounts accounts() {
        return definitions.catalog().accounts();
    }

    private static Refusal missing(String kind, String name) {
        return Refusal.notFound("there is no " + kind + " " + Text.quote(name));
    }
}
