/** Administration, and the reports that operators read. A protocol adapter needs none of it. */
@NullMarked
package io.crossdock.api.admin;

import org.jspecify.annotations.NullMarked;
