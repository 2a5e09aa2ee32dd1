name: Expenses
icon: 💶
runtime: module
models:
  expense:
    fields:
      what: { type: text, required: true }
      category: { type: text, default: other }
      amount: { type: decimal, required: true }
      qty: { type: int, default: 1 }
      total: { type: decimal, compute: amount * qty }
      spent_on: { type: date, default: today() }
    indexes: [spent_on]
views:
  list: { columns: [spent_on, what, category, total], sort: -spent_on }
  chart: { shape: bar, group_by: category, measure: sum(total) }
menu:
  - { label: Expenses, view: list }
  - { label: By category, view: chart }
