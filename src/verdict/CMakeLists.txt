makespan_add_sources()
# The scripts run in this order.
makespan_embed(verdict_page_files page/page.html page/page.js)
