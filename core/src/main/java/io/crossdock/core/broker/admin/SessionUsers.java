package io.crossdock.core.broker.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Hashing;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.AccountChange;
import io.crossdock.core.engine.catalog.Accounts;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a session's right to users and roles, and keeps an administrator among them. */
public record SessionUsers(Definitions definitions, Permissions permissions, Routing routing, ClientSession session)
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
    public void allowWiderFilters() {
        session.widerFilters = true;
    }

    @Override
    public boolean mayReceive(Topic topic) {
        return session.rights().allows(Action.RECEIVE, topic);
    }

    @Override
    public boolean sees(Address address) {
        return session.rights().sees(address);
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
    public Future<Boolean> define(UserSpec given, @Nullable Password password) {
        return Calls.attempt(() -> {
            checkAdmin();
            UserSpec spec = scope().place(given);
            scope().checkMayDefine(spec);
            checkStored(spec.name());
            Settings.parse(spec.limits().values(), UserSettings.all());
            boolean isNew = accounts().user(spec.name()) == null;
            String what = spec.name() + ", with the roles " + spec.roles()
                    + (spec.namespaces().isEmpty() ? "" : " and " + spec.namespaces())
                    + (password == null ? "" : " and a password");
            return hash(spec.name(), password)
                    .compose(hash -> change("user-defined", what, () -> definition(spec, hash)))
                    .map(isNew);
        });
    }

    private Optional<AccountChange> definition(UserSpec spec, Optional<PasswordHash> hash) {
        Account old = accounts().user(spec.name());
        return definition(old, new Account(spec, hash.orElse(old == null ? null : old.password())));
    }

    @Override
    public Future<Void> changeVerifiers(String name, List<PasswordHash.Verifier> added, Set<Integer> removedBits) {
        return Calls.attempt(() -> {
            checkAdmin();
            checkStored(name);
            return change("user-defined", name + ", with other SCRAM credentials", () -> {
                Account old = accounts().user(name);
                UserSpec spec = old == null ? scope().place(UserSpec.of(name)) : old.spec();
                return definition(
                        old,
                        new Account(
                                spec, PasswordHash.changed(old == null ? null : old.password(), added, removedBits)));
            });
        });
    }

    @Override
    public Map<Integer, Integer> iterations(String name) {
        Account account = find(name) == null ? null : accounts().user(name);
        PasswordHash hash = account == null ? null : account.password();
        Map<Integer, Integer> byBits = new TreeMap<>();
        if (hash != null) {
            Stream.of(256, 512)
                    .flatMap(bits -> hash.verifier(bits).stream())
                    .forEach(verifier -> byBits.put(verifier.bits(), verifier.iterations()));
        }
        return byBits;
    }

    @Override
    public Settings ownLimits() {
        Account account = accounts().user(session.user());
        return account == null ? Settings.NONE : account.spec().limits();
    }

    @Override
    public boolean managesOrUses(Grant.Kind kind, String name, String except) {
        Grant.Holder holder = new Grant.Holder(session.user(), "");
        return session.rights().grants(Action.MANAGE, kind, name)
                || ownRoles().stream()
                        .filter(role -> !role.equals(except))
                        .flatMap(role -> Stream.ofNullable(catalog().role(role)))
                        .flatMap(role -> Stream.concat(
                                kind == Grant.Kind.GROUP ? Stream.empty() : role.send().stream(),
                                role.receive().stream()))
                        .anyMatch(pattern -> Grant.parse(pattern).matches(kind, name, holder));
    }

    private Optional<AccountChange> definition(@Nullable Account old, Account next) {
        UserSpec spec = next.spec();
        scope().checkMayDefine(spec);
        scope().checkRoles(spec);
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
                                && !hash.isSeparate()
                                && hash.matches(password.text().getBytes(UTF_8)))
                        .or(() -> Optional.of(permissions.hash(password.text()))));
    }

    @Override
    public Future<Void> delete(String name) {
        return Calls.attempt(() -> {
            checkAdmin();
            scope().checkMayDelete(name);
            checkStored(name);
            List<String> fed = feeds(name);
            return change("user-deleted", name, () -> {
                        Account old = accounts().user(name);
                        if (old == null) {
                            throw missing("user", name);
                        }
                        scope().checkMayDelete(name);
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
        Stream<Catalog> where = catalog().isDefault() ? catalog().broker().namespaces().stream() : Stream.of(catalog());
        return where.flatMap(each -> Feeds.of(each, name).stream()
                        .map(address -> each == catalog() ? address : address + " in " + each.name()))
                .toList();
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
        if (!session.isSystem()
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

    @Override
    public @Nullable Status find(String name) {
        checkMonitor();
        Account account = permissions.account(name);
        return account == null || !scope().has(account.spec())
                ? null
                : new Status(
                        scope().shown(account.spec()),
                        account.password() != null || account.spec().source() == UserSpec.Source.SETTINGS,
                        session.host().node().usage.connections(name));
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
            boolean isNew = catalog().roles().find(spec.name()) == null;
            String what = spec.name() + ": send " + spec.send() + ", receive " + spec.receive() + ", manage "
                    + spec.manage() + ", deny " + spec.deny()
                    + (spec.names() == null ? "" : ", " + spec.names().fields());
            Supplier<Optional<AccountChange>> definition =
                    () -> spec.equals(catalog().roles().find(spec.name()))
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
                        if (catalog().roles().find(name) == null) {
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
            boolean dangles = accounts().users().stream()
                    .map(Account::spec)
                    .anyMatch(user -> user.everywhere()
                            .filter(where -> user.rolesIn(where).contains(role))
                            .map(catalog().broker()::namespace)
                            .anyMatch(where -> where != null && where.role(role) == null));
            return dangles ? Optional.of(new AccountChange.RoleRevoked(role)) : Optional.empty();
        });
    }

    @Override
    public List<RoleSpec> roles() {
        checkMonitor();
        return catalog().roles().all().stream()
                .sorted(Comparator.comparing(RoleSpec::name))
                .toList();
    }

    private Future<Void> change(String event, String detail, Supplier<Optional<AccountChange>> decide) {
        return definitions.changeBroker(session.loop(), decide::get).compose(changed -> {
            if (changed) {
                session.audit(event, detail);
            }
            return routing.catchUp(session.loop());
        });
    }

    private UserScope scope() {
        return new UserScope(catalog(), permissions, session.rights());
    }

    private Catalog catalog() {
        return definitions.catalog();
    }

    private Accounts accounts() {
        return definitions.catalog().accounts();
    }

    private static Refusal missing(String kind, String name) {
        return Refusal.notFound("there is no " + kind + " " + Text.quote(name));
    }
}
