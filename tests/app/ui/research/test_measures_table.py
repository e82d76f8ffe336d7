from PySide6.QtWidgets import QTableView

from app.reports.extremes import find_extremes
from app.reports.table import Column, Table
from app.ui.research.measures import _MeasuresModel
from app.ui.widgets.number_table import VisiblePartDelegate, fit_columns


def create_view(qtbot, values):
    view = QTableView()
    view.setItemDelegate(VisiblePartDelegate(view))
    qtbot.addWidget(view)
    table = Table("", "", [Column("hter")], [[value] for value in values])
    view.model_reference = model = _MeasuresModel(table, find_extremes(table), ["hter"])
    view.setModel(model)
    fit_columns(view, model.list_sample_texts)
    return view


def test_a_number_at_the_edge_of_the_viewport_is_drawn_whole(qtbot):
    def render_cut_column(value):
        view = create_view(qtbot, [value])
        view.setColumnWidth(0, 1000)
        view.resize(300, 200)
        return view.viewport().grab().toImage()

    assert render_cut_column(0.25) != render_cut_column(0.26)


def test_a_column_fits_its_widest_number_in_any_row(qtbot):
    view = create_view(qtbot, [0.5] * 200 + [None, -123456789012.5])
    assert view.columnWidth(0) > view.fontMetrics().horizontalAdvance("-123456789012.50")
