package io.crossdock.stream.acl;

import io.crossdock.api.Futures;
import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * One user's ACLs, as of one moment. They show all of its roles, and changes go to two roles of its own. An operation that has no
 * right of its own, such as DESCRIBE, is shown and accepted wherever another brings it along.
 */
public final class UserAcls {
    private static final String PRINCIPAL_PREFIX = "User:";
    static final String ROLE_PREFIX = "kafka-acls:";

    /** This role repeats each WRITE that came with CREATE, since any role but the first lets its holder create what it uses. */
    static final String CREATOR_PREFIX = "kafka-creates:";

    private static final String ANY_HOST = "*";

    private final Session session;
    private final UserSpec user;
    private final boolean createsOnUse;
    private final String ownRole;
    private final String creatorRole;
    private final Set<Rule> creating = new LinkedHashSet<>();
    private final Set<Rule> own = new LinkedHashSet<>();
    private final List<Rule> others = new ArrayList<>();
    private boolean changed;
    private @Nullable Set<AclBinding> inForce;

    /** {@code createsOnUse} says whether the broker creates topics on first use. */
    public UserAcls(Session session, UserSpec user, Map<String, RoleSpec> roles, boolean createsOnUse) {
        this.session = session;
        this.user = user;
        this.createsOnUse = createsOnUse;
        this.ownRole = ROLE_PREFIX + user.name();
        this.creatorRole = CREATOR_PREFIX + user.name();
        heldRoles().stream()
                .flatMap(name -> Stream.ofNullable(roles.get(name)))
                .forEach(role -> rulesIn(role.name()).addAll(Rule.of(role)));
    }

    /**
     * Whether the session has a name only by an ACL's READ or WRITE. It then lacks what a role would bring along and Kafka would not:
     * creating a topic on first use, and deleting or configuring a group.
     */
    public static boolean onlyUses(Session session, Grant.Kind kind, String name) {
        Users users = AdminSession.of(session).users();
        String role = ROLE_PREFIX + session.user();
        return users.ownRoles().contains(role) && !users.managesOrUses(kind, name, role);
    }

    public String principal() {
        return PRINCIPAL_PREFIX + user.name();
    }

    private Collection<Rule> rulesIn(String role) {
        if (role.equals(ownRole)) {
            return own;
        }
        return role.equals(creatorRole) ? creating : others;
    }

    private List<String> heldRoles() {
        return user.rolesIn(session.namespace());
    }

    public Set<AclBinding> bindings() {
        if (inForce == null) {
            inForce = bindings(
                    Stream.of(own, creating, others).flatMap(Collection::stream).toList());
        }
        return inForce;
    }

    private Set<AclBinding> bindings(Collection<Rule> rules) {
        Set<AclBinding> bindings = new LinkedHashSet<>();
        Set<ResourcePattern> creatable = Stream.concat(creating.stream().filter(rules::contains), others.stream())
                .filter(rule -> createsOnUse && rule.allows())
                .flatMap(rule -> rule.resource(user.name()).stream())
                .collect(Collectors.toSet());
        for (boolean allows : List.of(true, false)) {
            Map<ResourcePattern, Set<Rule.Right>> byResource = new LinkedHashMap<>();
            rules.stream()
                    .filter(rule -> rule.allows() == allows)
                    .forEach(rule -> rule.resource(user.name())
                            .ifPresent(resource -> byResource
                                    .computeIfAbsent(resource, unused -> EnumSet.noneOf(Rule.Right.class))
                                    .add(rule.right())));
            AclPermissionType permission = allows ? AclPermissionType.ALLOW : AclPermissionType.DENY;
            byResource.forEach((resource, rights) -> shown(resource, rights, allows, creatable.contains(resource))
                    .forEach(operation -> bindings.add(new AclBinding(
                            resource, new AccessControlEntry(principal(), ANY_HOST, operation, permission)))));
        }
        return bindings;
    }

    private Set<AclOperation> shown(
            ResourcePattern resource, Set<Rule.Right> rights, boolean allows, boolean creatable) {
        ResourceType type = resource.resourceType();
        if (rights.size() == Rule.Right.values().length) {
            return Set.of(AclOperation.ALL);
        }
        Set<AclOperation> operations = EnumSet.noneOf(AclOperation.class);
        rights.forEach(right -> operations.addAll(right.operations(type)));
        if (allows && !operations.isEmpty()) {
            operations.add(AclOperation.DESCRIBE);
        }
        if (allows && creatable && type == ResourceType.TOPIC) {
            operations.add(AclOperation.CREATE);
        }
        return operations;
    }

    /** Takes up the rights that these ACLs of one request add up to. Call {@link #checkHas} for each afterwards. */
    public void add(List<AclBinding> asked) {
        Set<AclBinding> all = new HashSet<>(asked);
        all.addAll(bindings());
        for (AclBinding binding : asked) {
            if (Failures.codeOf(() -> check(binding)) == Errors.NONE.code()) {
                rulesOf(binding).stream()
                        .filter(rule -> isAsked(rule.right(), binding, all))
                        .forEach(rule -> changed |= own.add(rule));
                if (createsOnUse && isCreate(binding) && isAsked(Rule.Right.SEND, binding, all)) {
                    changed |= creating.add(sending(binding));
                }
            }
        }
        // A WRITE that only another role gives must not be copied into one of these.
        creating.retainAll(own);
        inForce = null;
    }

    private static boolean isCreate(AclBinding binding) {
        return binding.pattern().resourceType() == ResourceType.TOPIC
                && binding.entry().operation() == AclOperation.CREATE
                && binding.entry().permissionType() == AclPermissionType.ALLOW;
    }

    private static Rule sending(AclBinding binding) {
        return new Rule(true, Rule.Right.SEND, Rule.patternOf(binding.pattern()));
    }

    private static boolean isAsked(Rule.Right right, AclBinding binding, Set<AclBinding> all) {
        AccessControlEntry entry = binding.entry();
        return entry.operation() == AclOperation.ALL
                || right.operations(binding.pattern().resourceType()).stream()
                        .map(operation -> new AccessControlEntry(
                                entry.principal(), entry.host(), operation, entry.permissionType()))
                        .allMatch(needed -> all.contains(new AclBinding(binding.pattern(), needed)));
    }

    private static List<Rule> rulesOf(AclBinding binding) {
        AclOperation operation = binding.entry().operation();
        return Stream.of(Rule.Right.values())
                .filter(right -> operation == AclOperation.ALL
                        || right.operations(binding.pattern().resourceType()).contains(operation))
                .map(right -> new Rule(
                        binding.entry().permissionType() == AclPermissionType.ALLOW,
                        right,
                        Rule.patternOf(binding.pattern())))
                .toList();
    }

    private void check(AclBinding binding) {
        Grant.parse(Rule.patternOf(binding.pattern()));
        if (!binding.entry().host().equals(ANY_HOST)) {
            throw Errors.INVALID_REQUEST.exception("roles do not look at a client's address, so the host must be *");
        } else if (user.source() != UserSpec.Source.API) {
            throw Errors.INVALID_REQUEST.exception("the user " + Text.quote(user.name())
                    + " comes from the broker's configuration; change its roles there");
        } else if (heldRoles().isEmpty() && !user.home().equals(session.namespace())) {
            // Any role would also let the user into this namespace.
            throw Errors.INVALID_REQUEST.exception("the user " + Text.quote(user.name()) + " belongs to the namespace "
                    + Text.quote(user.home()) + "; log in there");
        } else if (binding.entry().permissionType() == AclPermissionType.DENY
                && (user.isAdmin() || heldRoles().contains(RoleSpec.ADMIN))) {
            throw Errors.INVALID_REQUEST.exception("no denial binds an administrator");
        }
    }

    /** Throws the reason if the ACL is not in force. */
    public void checkHas(AclBinding binding) {
        check(binding);
        AccessControlEntry entry = binding.entry();
        AclBinding everything = new AclBinding(
                binding.pattern(),
                new AccessControlEntry(entry.principal(), ANY_HOST, AclOperation.ALL, entry.permissionType()));
        // Whoever may see a topic may see its configs.
        AclBinding shown =
                entry.operation() == AclOperation.DESCRIBE_CONFIGS && entry.permissionType() == AclPermissionType.ALLOW
                        ? new AclBinding(
                                binding.pattern(),
                                new AccessControlEntry(
                                        entry.principal(), ANY_HOST, AclOperation.DESCRIBE, AclPermissionType.ALLOW))
                        : binding;
        if (Collections.disjoint(bindings(), List.of(shown, everything))) {
            throw Errors.INVALID_REQUEST.exception("no right of a role is exactly " + entry.operation()
                    + "; ask for READ, WRITE, ALL, or on a topic for CREATE, DELETE, ALTER and ALTER_CONFIGS together");
        }
    }

    /** Gives up each right that one of these ACLs is a part of. Call {@link #checkGone} for each afterwards. */
    public void remove(Collection<AclBinding> matched) {
        for (AclBinding binding : matched) {
            Failures.codeOf(() -> {
                changed |= own.removeAll(rulesOf(binding));
                changed |= isCreate(binding) && creating.remove(sending(binding));
            });
        }
        changed |= creating.retainAll(own);
        inForce = null;
    }

    /** Throws the reason if the ACL is still in force. In Kafka too, DESCRIBE stays with any other operation. */
    public void checkGone(AclBinding binding) {
        boolean stays = bindings().contains(binding)
                || (!others.isEmpty() && bindings(others).contains(binding));
        if (stays && binding.entry().operation() != AclOperation.DESCRIBE) {
            throw Errors.INVALID_REQUEST.exception(
                    bindings(others).contains(binding)
                            ? "it comes from one of the user's roles " + heldRoles() + "; change that role"
                            : "it comes with another operation, so remove that too");
        }
    }

    /** The role that creates is given last and taken first, so that a user never holds it alone. */
    public Future<Void> save() {
        if (!changed) {
            return Futures.done();
        }
        List<String> inOrder =
                heldRoles().contains(ownRole) ? List.of(creatorRole, ownRole) : List.of(ownRole, creatorRole);
        Users users = AdminSession.of(session).users();
        inOrder.forEach(role -> checkOwn(users, role));
        return Futures.inTurn(inOrder.iterator(), role -> save(users, role));
    }

    private void checkOwn(Users users, String role) {
        if (users.list().stream()
                .map(Users.Status::spec)
                .anyMatch(other -> !other.name().equals(user.name())
                        && other.rolesIn(session.namespace()).contains(role))) {
            throw Refusal.conflict(
                    "another user holds the role " + Text.quote(role) + " too, and would be changed with it");
        } else if (users.roles().stream()
                .anyMatch(known -> known.name().equals(role) && known.source() != UserSpec.Source.API)) {
            throw Refusal.conflict(
                    "the role " + Text.quote(role) + " comes from the broker's configuration; change it there");
        }
    }

    private Future<Void> save(Users users, String role) {
        if (rulesIn(role).isEmpty()) {
            return heldRoles().contains(role) ? users.deleteRole(role) : Futures.done();
        }
        return users.defineRole(Rule.role(role, rulesIn(role))).compose(defined -> {
            // The user is read again, so that a change of its other roles meanwhile is not undone.
            Users.Status now = users.find(user.name());
            List<String> held = now == null ? List.of() : now.spec().rolesIn(session.namespace());
            return now == null || held.contains(role)
                    ? Futures.done()
                    : users.define(
                                    now.spec()
                                            .withRolesIn(
                                                    session.namespace(),
                                                    Stream.concat(held.stream(), Stream.of(role))
                                                            .toList()),
                                    null)
                            .mapEmpty();
        });
    }
}
