package io.crossdock.stream.acl;

import io.crossdock.api.Text;
import io.crossdock.api.admin.RoleSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** One user's ACLs from another cluster, as the roles that Kafka's tools would make here. What a role cannot say is allowed less. */
public final class ImportedAcls {
    private static final Set<AclOperation> BROUGHT_ALONG = Set.of(AclOperation.DESCRIBE, AclOperation.DESCRIBE_CONFIGS);

    private final String user;
    private final Set<Rule> own = new LinkedHashSet<>();
    private final Set<Rule> creating = new LinkedHashSet<>();
    private final List<String> omissions = new ArrayList<>();

    /** Throws Kafka's error if a denial cannot be said. */
    public ImportedAcls(String user, Collection<AclBinding> acls) {
        this.user = user;
        Map<ResourcePattern, Set<AclOperation>> allowed = new LinkedHashMap<>();
        for (AclBinding acl : acls) {
            if (acl.entry().permissionType() == AclPermissionType.DENY) {
                deny(acl.pattern(), acl.entry().operation());
            } else if (acl.entry().host().equals("*")) {
                allowed.computeIfAbsent(acl.pattern(), unused -> EnumSet.noneOf(AclOperation.class))
                        .add(acl.entry().operation());
            } else {
                omit(
                        acl.pattern(),
                        Set.of(acl.entry().operation()),
                        "it holds only from " + acl.entry().host());
            }
        }
        allowed.forEach((resource, operations) -> {
            try {
                allow(resource, operations);
            } catch (ApiException unsayable) {
                operations.remove(AclOperation.IDEMPOTENT_WRITE);
                omit(resource, operations, String.valueOf(unsayable.getMessage()));
            }
        });
    }

    /** It holds from every host. A client that may not describe something cannot use it either. */
    private void deny(ResourcePattern resource, AclOperation operation) {
        if (resource.resourceType() != ResourceType.CLUSTER) {
            Stream.of(Rule.Right.values())
                    .filter(right -> operation == AclOperation.ALL
                            || operation == AclOperation.DESCRIBE
                            || right.operations(resource.resourceType()).contains(operation))
                    .forEach(right -> own.add(new Rule(false, right, Rule.patternOf(resource))));
        }
    }

    private void allow(ResourcePattern resource, Set<AclOperation> operations) {
        String pattern = Rule.patternOf(resource);
        Set<AclOperation> left = EnumSet.copyOf(operations);
        boolean all = left.remove(AclOperation.ALL);
        for (Rule.Right right : Rule.Right.values()) {
            Set<AclOperation> needed = right.operations(resource.resourceType());
            if (all || (!needed.isEmpty() && operations.containsAll(needed))) {
                own.add(new Rule(true, right, pattern));
                left.removeAll(needed);
                left.removeAll(BROUGHT_ALONG);
            }
        }
        if (!all && operations.contains(AclOperation.WRITE) && left.remove(AclOperation.CREATE)) {
            creating.add(new Rule(true, Rule.Right.SEND, pattern));
        }
        omit(resource, all ? Set.of() : left, "no right of a role is exactly that");
    }

    private void omit(ResourcePattern resource, Set<AclOperation> operations, String why) {
        if (!operations.isEmpty()) {
            omissions.add(operations + " on " + resource.resourceType() + " " + Text.quote(resource.name()) + " for "
                    + Text.quote(user) + ": " + why);
        }
    }

    public List<RoleSpec> roles() {
        RoleSpec using = Rule.role(UserAcls.ROLE_PREFIX + user, own);
        return creating.isEmpty()
                ? List.of(using)
                : List.of(using, Rule.role(UserAcls.CREATOR_PREFIX + user, creating));
    }

    public List<String> omissions() {
        return omissions;
    }
}
