/** What administrators define: users, roles, exchanges, resources and the sections of the configuration file. */
@NullMarked
package io.crossdock.core.broker.admin;

import org.jspecify.annotations.NullMarked;
